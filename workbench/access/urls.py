"""Sign-in. Only these of django-allauth's pages are served: there is no sign-up, and no reset by e-mail."""

from allauth.account import views as account
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as recovery
from allauth.mfa.totp import views as totp
from allauth.socialaccount import views as social
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import path

from workbench.access.welcome import welcome
from workbench.kit.guard import PUBLIC, allow

anyone = allow(PUBLIC, post=PUBLIC)
owner = allow("own-account", post="own-account")

urlpatterns = [
    path("login/", anyone(account.login), name="account_login"),
    path("logout/", anyone(account.logout), name="account_logout"),
    path("welcome/", welcome, name="account-welcome"),
    path("inactive/", allow(PUBLIC)(account.account_inactive), name="account_inactive"),
    # The sign-in view needs this name to exist. The page says that a supervisor makes accounts.
    path("signup/", allow(PUBLIC)(account.signup), name="account_signup"),
    path("reauthenticate/", owner(account.reauthenticate), name="account_reauthenticate"),
    path("password/", owner(account.password_change), name="account_change_password"),
    path("2fa/", allow("own-account")(mfa.index), name="mfa_index"),
    path("2fa/authenticate/", anyone(mfa.authenticate), name="mfa_authenticate"),
    path("2fa/reauthenticate/", owner(mfa.reauthenticate), name="mfa_reauthenticate"),
    path("2fa/activate/", owner(totp.activate_totp), name="mfa_activate_totp"),
    path("2fa/deactivate/", owner(totp.deactivate_totp), name="mfa_deactivate_totp"),
    path("2fa/codes/", allow("own-account")(recovery.view_recovery_codes), name="mfa_view_recovery_codes"),
    path("2fa/codes/new/", owner(recovery.generate_recovery_codes), name="mfa_generate_recovery_codes"),
    path("2fa/codes/file/", allow("own-account")(recovery.download_recovery_codes), name="mfa_download_recovery_codes"),
    path("oidc/<provider_id>/login/", anyone(oidc.login), name="openid_connect_login"),
    path("oidc/<provider_id>/login/callback/", allow(PUBLIC)(oidc.callback), name="openid_connect_callback"),
    path("oidc/cancelled/", allow(PUBLIC)(social.login_cancelled), name="socialaccount_login_cancelled"),
]
