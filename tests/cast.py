"""A standing cast of roles, with clients that act as them. Loaded for every test."""

from functools import cached_property

import pytest
from django.test import Client
from rest_framework.test import APIClient

from access.domain.roles import COMMAND_LINE
from access.operations.accounts import create_account
from access.operations.tokens import issue_token

PEOPLE = {
    "operator": "operator",
    "second-operator": "operator",
    "supervisor": "supervisor",
    "second-supervisor": "supervisor",
    "compliance": "compliance",
}
FEED = {"side": "exchange", "venue": "XNYS"}


class Member:
    """One of the cast: `.actor` for operations, `.client` for pages, `.api` for endpoints."""

    def __init__(self, name, **scope):
        self.name = name
        if name in PEOPLE:
            self.account, self.password = create_account(COMMAND_LINE, name, PEOPLE[name])
            self.actor = self.account.actor
        else:
            token, self.secret = issue_token(COMMAND_LINE, "tests", name, **scope)
            self.actor = token.actor

    @cached_property
    def secret(self):
        return issue_token(self.actor, "tests", "personal")[1]

    @cached_property
    def client(self):
        client = Client()
        client.force_login(self.account)
        return client

    @cached_property
    def api(self):
        return APIClient(headers={"Authorization": f"Bearer {self.secret}"})


class Cast:
    """`cast.second_operator` or `cast["second-operator"]`. Each member is made when it is first asked for."""

    def __init__(self):
        self._members = {}

    def __getitem__(self, name):
        if name not in self._members:
            self._members[name] = Member(name, **(FEED if name == "feed" else {}))
        return self._members[name]

    def __getattr__(self, name):
        if name.replace("_", "-") not in (*PEOPLE, "agent", "feed"):
            raise AttributeError(name)
        return self[name.replace("_", "-")]

    def feed_for(self, side, venue, source=""):
        return Member("feed", side=side, venue=venue, source=source)


@pytest.fixture
def cast(db):
    return Cast()
