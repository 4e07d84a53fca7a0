from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest


class ClosedAccountAdapter(DefaultAccountAdapter):
    """Accounts are made by a supervisor: neither the form nor single sign-on ever makes one."""

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False
