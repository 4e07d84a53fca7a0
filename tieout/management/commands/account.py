from typing import Any

from django.core.management.base import CommandParser

from access.domain.roles import COMMAND_LINE, PEOPLE
from access.operations import accounts
from access.queries import people
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = "Add, list, change, reset or confirm the accounts of people."

    def add_arguments(self, parser: CommandParser) -> None:
        roles = [role.value for role in PEOPLE]
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="make an account and print its generated password")
        add.add_argument("--role", choices=roles, required=True)
        add.add_argument("--email", default="", help="the address by which single sign-on finds the account")
        change = actions.add_parser("change", help="change a role or an address, or disable an account")
        change.add_argument("--role", choices=roles)
        change.add_argument("--email")
        change.add_argument("--disable", dest="is_active", action="store_false", default=None)
        change.add_argument("--enable", dest="is_active", action="store_true", default=None)
        reset = actions.add_parser("reset", help="print a new password, remove the second factor and revoke its tokens")
        confirm = actions.add_parser("confirm", help="say that an account is not held by whoever made or reset it")
        for action in (add, change, reset, confirm):
            action.add_argument("username")
        actions.add_parser("list")

    def handle(self, *_: Any, action: str, **options: Any) -> None:
        if action == "add":
            _account, password = accounts.create_account(
                COMMAND_LINE, options["username"], options["role"], options["email"]
            )
            self.stdout.write(f"Password, shown only now: {password}")
        elif action == "reset":
            _account, password = accounts.reset_account(COMMAND_LINE, options["username"])
            self.stdout.write(f"Password, shown only now: {password}")
        elif action == "confirm":
            accounts.confirm_account(COMMAND_LINE, options["username"])
        elif action == "change":
            changes = {name: options[name] for name in ("role", "email", "is_active")}
            accounts.change_account(COMMAND_LINE, options["username"], **changes)
        else:
            for account in people.accounts():
                state = "disabled" if not account.is_active else "unconfirmed" if account.open_to else "active"
                self.stdout.write(f"{account.username:<24} {account.role:<11} {state}")
