from typing import Any

from django.core.management.base import CommandParser

from access.domain.roles import COMMAND_LINE, MACHINES
from access.operations import tokens
from access.queries import people
from tieout.management.base import TieoutCommand


class Command(TieoutCommand):
    help = "Issue, list or revoke API tokens."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="issue a token and print its secret, which is shown only once")
        add.add_argument("name")
        holder = add.add_mutually_exclusive_group(required=True)
        holder.add_argument("--role", choices=[role.value for role in MACHINES], help="for a machine")
        holder.add_argument("--account", default="", help="for a person, whom the token acts as")
        add.add_argument("--side", choices=tokens.SOURCE_SIDES, default="", help="the side that a feed reports")
        add.add_argument("--venue", default="", help="the venue that a feed reports")
        add.add_argument("--source", default="", help="the feed's source, where its side has several")
        add.add_argument("--days", type=int, help=f"until it expires (default: {tokens.PERSONAL_DAYS} for a person's)")
        actions.add_parser("revoke").add_argument("id", type=int)
        actions.add_parser("list")

    def handle(self, *_: Any, action: str, **options: Any) -> None:
        if action == "add":
            scope = {name: options[name] for name in ("side", "venue", "source", "days")}
            kind = options["role"] or "personal"
            _token, secret = tokens.issue_token(
                COMMAND_LINE, options["name"], kind, username=options["account"], **scope
            )
            self.stdout.write(secret)
        elif action == "revoke":
            tokens.revoke_token(COMMAND_LINE, options["id"])
        else:
            for token in people.tokens_seen_by(COMMAND_LINE):
                until = f"until {token.expires_at:%Y-%m-%d}" if token.expires_at else ""
                scope_text = f"{token.side} {token.venue} {token.source} {until}".strip()
                line = f"{token.pk:>4}  {token.state:<8} {token.name:<20} {token.actor.name:<26} {scope_text}"
                self.stdout.write(line.rstrip())
