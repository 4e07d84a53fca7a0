"""The page behind a one-time link."""

from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.forms import SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from access.models import Account
from access.operations import password_links
from workbench.kit.forms import attempt
from workbench.kit.guard import PUBLIC, allow


def link_for(request: HttpRequest, account: Account) -> str:
    query = urlencode({"account": account.username, "code": password_links.code_for(account)})
    path = f"{reverse('account-welcome')}?{query}"
    return settings.TIEOUT_URL + path if settings.TIEOUT_URL else request.build_absolute_uri(path)


@allow(PUBLIC, post=PUBLIC)
def welcome(request: HttpRequest) -> HttpResponse:
    username, code = (request.GET.get(name, "").replace("\0", "") for name in ("account", "code"))
    if not (account := password_links.account_for(username, code)):
        return render(request, "access/welcome.html")
    form = SetPasswordForm(account, request.POST or None)
    form.fields["new_password1"].help_text = "At least 12 characters, and not a common password."
    if attempt(form, lambda fields: password_links.choose_password(username, code, fields["new_password1"])):
        messages.success(request, f"Your password is set. Sign in as {username}.")
        return redirect("account_login")
    return render(request, "access/welcome.html", {"account": account, "form": form})
