"""The pages for accounts and tokens."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse

from access.domain.roles import PEOPLE
from access.models import Account
from access.operations import accounts, tokens
from access.queries import people
from workbench.access import shown_once
from workbench.access.welcome import link_for
from workbench.kit.forms import attempt, choices, cleaned
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of

EXPIRY_HELP = f"If not given, {tokens.PERSONAL_DAYS} for a personal token, and never for an agent's or a feed's."


class AccountForm(forms.Form):
    role = forms.ChoiceField(
        choices=choices(PEOPLE),
        help_text="Operators decide. Supervisors also approve and manage access. Compliance reads everything.",
    )
    email = forms.EmailField(label="E-mail", required=False, help_text="Needed only for single sign-on.")


class NewAccountForm(AccountForm):
    username = forms.CharField()
    field_order = ["username"]


class AccountChangeForm(AccountForm):
    is_active = forms.BooleanField(label="May sign in and use tokens", required=False)


class PersonalTokenForm(forms.Form):
    name = forms.CharField(help_text="What will use it. An agent or a feed goes on the log under this name.")
    kind = forms.ChoiceField(choices=choices(["personal"]), help_text="A personal token acts as you.")
    days = forms.IntegerField(label="Expires after, in days", required=False, help_text=EXPIRY_HELP)


class AnyTokenForm(PersonalTokenForm):
    kind = forms.ChoiceField(
        choices=choices(tokens.KINDS),
        help_text="A personal token acts as you. An agent's may only suggest, and a feed's may only send records.",
    )
    side = forms.ChoiceField(label="Feed's side", choices=[("", ""), *choices(tokens.SOURCE_SIDES)], required=False)
    venue = forms.CharField(label="Feed's venue", required=False, max_length=200)
    source = forms.CharField(
        label="Feed's source", required=False, max_length=200, help_text="If its side has several."
    )


class ExpiryForm(forms.Form):
    days = forms.IntegerField()


@allow("read-access", post="manage-access")
def account_list(request: PageRequest) -> HttpResponse:
    form = NewAccountForm(request.POST or None)
    if made := attempt(form, lambda fields: accounts.create_account(request.actor, **fields)):
        return _show_link(request, made[0])
    context = {"form": form, "page": page_of(request, people.accounts())}
    return shown_once.render_with(request, "access/accounts.html", context)


def _show_link(request: PageRequest, account: Account) -> HttpResponse:
    label = f"Give {account.username} this link to choose a password. It works once, for three days"
    return shown_once.redirect_with(request, reverse("settings-accounts"), label, link_for(request, account))


@allow("manage-access", post="manage-access")
def account(request: PageRequest, username: str) -> HttpResponse:
    found = people.account_named(username)
    form = AccountChangeForm(request.POST or None, initial=vars(found))
    if attempt(form, lambda fields: accounts.change_account(request.actor, username, **fields)):
        messages.success(request, f"Saved {username}.")
        return redirect("settings-accounts")
    return render(request, "access/account.html", {"account": found, "form": form})


@allow(post="manage-access")
def reset(request: PageRequest, username: str) -> HttpResponse:
    return _show_link(request, accounts.reset_account(request.actor, username)[0])


@allow(post="confirm-account")
def confirm(request: PageRequest, username: str) -> HttpResponse:
    messages.success(request, f"Confirmed {accounts.confirm_account(request.actor, username).username}.")
    return redirect("approvals")


@allow("own-account", post="own-account")
def token_list(request: PageRequest) -> HttpResponse:
    form = (AnyTokenForm if request.actor.may("manage-access") else PersonalTokenForm)(request.POST or None)
    if made := attempt(form, lambda fields: tokens.issue_token(request.actor, **fields)):
        return shown_once.redirect_with(request, reverse("settings-tokens"), f"Secret of {made[0].name}", made[1])
    context = {"form": form, "page": page_of(request, people.tokens_seen_by(request.actor))}
    return shown_once.render_with(request, "access/tokens.html", context)


@allow(post="own-account")
def expiry(request: PageRequest, token_id: int) -> HttpResponse:
    token = tokens.change_expiry(request.actor, token_id, **cleaned(ExpiryForm(request.POST)))
    messages.success(request, f"{token.name} now expires on {token.expires_at:%Y-%m-%d}.")
    return redirect("settings-tokens")


@allow(post="own-account")
def revoke(request: PageRequest, token_id: int) -> HttpResponse:
    messages.success(request, f"Revoked {tokens.revoke_token(request.actor, token_id).name}.")
    return redirect("settings-tokens")


urlpatterns = [
    path("users/", account_list, name="settings-accounts"),
    path("users/<str:username>/", account, name="settings-account"),
    path("users/<str:username>/reset/", reset, name="settings-account-reset"),
    path("users/<str:username>/confirm/", confirm, name="settings-account-confirm"),
    path("tokens/<int:token_id>/expiry/", expiry, name="settings-token-expiry"),
    path("tokens/", token_list, name="settings-tokens"),
    path("tokens/<int:token_id>/revoke/", revoke, name="settings-token-revoke"),
]
