"""Sends generated requests, valid and not, to every endpoint of the schema."""

import hypothesis
import pytest
import schemathesis
from django.core import signals
from django.db import close_old_connections, transaction
from drf_spectacular.generators import SchemaGenerator
from schemathesis.checks import not_a_server_error

from tests import books
from tests.books import fill, order
from tieout.wsgi import application

EXAMPLES = 12
FEED_EXAMPLES = 40


@pytest.fixture
def one_connection():
    """The application runs in the test's transaction, as it does under Django's test client."""
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def test_no_request_to_any_endpoint_gets_a_server_error(cast, one_connection):
    books.reconcile(
        orders=[order("A", "60")], exchange=[fill(f"E{n}", name, "100", "1.00", n) for n, name in enumerate("AB")]
    )
    members = [cast.supervisor, cast.compliance, cast.agent, cast.feed_for("trading-system", books.VENUE)]
    callers = {member.actor: member.secret for member in members}
    schema = schemathesis.openapi.from_dict(SchemaGenerator().get_schema(public=True))
    operations = [result.ok() for result in schema.get_all_operations()]
    accepted = set()

    for operation in operations:
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @hypothesis.settings(
            max_examples=FEED_EXAMPLES if "/feed/" in operation.path else EXAMPLES,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(case=hypothesis.strategies.one_of(modes))
        def attempt(case):
            for secret in callers.values():
                with transaction.atomic():
                    headers = {"Authorization": f"Bearer {secret}"}
                    response = case.call(app=application, base_url="http://localhost", headers=headers)
                    transaction.set_rollback(True)
                case.validate_response(response, checks=[not_a_server_error])
                if response.status_code != 403:
                    break
            if response.status_code < 300:
                accepted.add(case.operation.path)

        attempt()

    assert {"/api/v1/feed/orders/", "/api/v1/feed/fills/", "/api/v1/feed/clock/"} <= accepted
