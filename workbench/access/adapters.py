from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.http import HttpRequest

from access.domain.single_sign_on import address_vouched_by_entra


class ClosedAccountAdapter(DefaultAccountAdapter):
    """Accounts are made by a supervisor: neither the form nor single sign-on ever makes one."""

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    def authenticate_by_email(self, sociallogin: Any) -> Any:
        if address := address_vouched_by_entra(sociallogin.account.extra_data.get("id_token", {})):
            sociallogin.email_addresses = [EmailAddress(email=address, verified=True, primary=True)]
        return super().authenticate_by_email(sociallogin)
