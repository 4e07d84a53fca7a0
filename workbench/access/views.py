"""The pages for accounts and tokens. A new password or secret is shown in the answer to the POST, and nowhere else."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from access.domain.roles import PEOPLE
from access.operations import accounts, tokens
from access.queries import people
from workbench.kit.forms import attempt, choices
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of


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


@allow("read-access", post="manage-access")
def account_list(request: PageRequest) -> HttpResponse:
    form = NewAccountForm(request.POST or None)
    made = attempt(form, lambda fields: accounts.create_account(request.actor, **fields))
    context: dict[str, object] = {
        "form": NewAccountForm() if made else form,
        "page": page_of(request, people.accounts()),
    }
    if made:
        context |= {"secret_label": f"Password for {made[0].username}", "secret": made[1]}
    return render(request, "access/accounts.html", context)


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
    password = accounts.reset_account(request.actor, username)
    found = people.account_named(username)
    context = {"account": found, "form": AccountChangeForm(initial=vars(found))}
    return render(request, "access/account.html", {**context, "secret_label": "New password", "secret": password})


@allow("own-account", post="own-account")
def token_list(request: PageRequest) -> HttpResponse:
    form_class = AnyTokenForm if request.actor.may("manage-access") else PersonalTokenForm
    form = form_class(request.POST or None)
    made = attempt(form, lambda fields: tokens.issue_token(request.actor, **fields))
    context: dict[str, object] = {
        "form": form_class() if made else form,
        "page": page_of(request, people.tokens_seen_by(request.actor)),
    }
    if made:
        context |= {"secret_label": f"Secret of {made[0].name}", "secret": made[1]}
    return render(request, "access/tokens.html", context)


@allow(post="own-account")
def revoke(request: PageRequest, token_id: int) -> HttpResponse:
    messages.success(request, f"Revoked {tokens.revoke_token(request.actor, token_id).name}.")
    return redirect("settings-tokens")


urlpatterns = [
    path("users/", account_list, name="settings-accounts"),
    path("users/<str:username>/", account, name="settings-account"),
    path("users/<str:username>/reset/", reset, name="settings-account-reset"),
    path("tokens/", token_list, name="settings-tokens"),
    path("tokens/<int:token_id>/revoke/", revoke, name="settings-token-revoke"),
]
