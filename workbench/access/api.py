from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from access.models import Account, Token
from access.operations import accounts, tokens
from access.queries import people
from workbench.access.welcome import link_for
from workbench.kit.api.base import Endpoint, ListEndpoint


class FeedScopeSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        return {name: serializers.CharField() for name in ("side", "venue", "source")}


class ActorSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    role = serializers.CharField()
    feed = FeedScopeSerializer(allow_null=True)


class AccountSerializer(serializers.Serializer[Any]):
    username = serializers.CharField()
    role = serializers.CharField(help_text="operator, supervisor or compliance")
    email = serializers.CharField(required=False, allow_blank=True)
    is_active = serializers.BooleanField(read_only=True)
    open_to = serializers.ListField(
        child=serializers.CharField(), read_only=True, help_text="Who made or reset it, until it has been confirmed."
    )
    last_login = serializers.DateTimeField(read_only=True, allow_null=True)


class AccountChangeSerializer(serializers.Serializer[Any]):
    role = serializers.CharField(required=False)
    email = serializers.CharField(required=False, allow_blank=True)
    is_active = serializers.BooleanField(required=False)


class LinkSerializer(serializers.Serializer[Any]):
    link = serializers.CharField(help_text="Where its holder chooses a password. It works once, for three days.")


class ExpirySerializer(serializers.Serializer[Any]):
    days = serializers.IntegerField(help_text="From now.")


class TokenSerializer(serializers.ModelSerializer[Token]):
    acts_as = ActorSerializer(source="actor")

    class Meta:
        model = Token
        fields = ("id", "name", "acts_as", "created_at", "created_by", "expires_at", "revoked_at")


class NewTokenSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    kind = serializers.CharField(default="personal", help_text="personal, agent or feed")
    side = serializers.CharField(default="", help_text="For a feed: trading-system, exchange or deals")
    venue = serializers.CharField(default="", max_length=200)
    days = serializers.IntegerField(required=False, help_text="Until it expires. A personal token's default is 90.")

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        # A field named `source` cannot be declared on the class: the framework uses that attribute.
        return {**super().get_fields(), "source": serializers.CharField(default="", max_length=200)}


class IssuedTokenSerializer(serializers.Serializer[Any]):
    token = TokenSerializer()
    secret = serializers.CharField(help_text="Shown only here.")


class Me(Endpoint):
    needs = {"GET": "identify"}
    serializer_class = ActorSerializer

    def get(self, request: Request) -> Response:
        """Who the token or session acts as."""
        return Response(ActorSerializer(self.actor).data)


class Accounts(ListEndpoint):
    needs = {"GET": "read-access", "POST": "manage-access"}
    serializer_class = AccountSerializer

    def get_queryset(self) -> QuerySet[Account]:
        return people.accounts()

    @extend_schema(responses={201: LinkSerializer})
    def post(self, request: Request) -> Response:
        account, _ = accounts.create_account(self.actor, **self.valid(AccountSerializer))
        return Response({"link": link_for(request, account)}, status=201)


class OneAccount(Endpoint):
    needs = {"PATCH": "manage-access"}

    @extend_schema(request=AccountChangeSerializer, responses=AccountSerializer)
    def patch(self, request: Request, username: str) -> Response:
        account = accounts.change_account(self.actor, username, **self.valid(AccountChangeSerializer))
        return Response(AccountSerializer(account).data)


class AccountReset(Endpoint):
    needs = {"POST": "manage-access"}

    @extend_schema(request=None, responses=LinkSerializer)
    def post(self, request: Request, username: str) -> Response:
        """Removes the account's password and second factor, ends its sessions and revokes its tokens."""
        return Response({"link": link_for(request, accounts.reset_account(self.actor, username)[0])})


class AccountConfirmation(Endpoint):
    needs = {"POST": "confirm-account"}

    @extend_schema(request=None, responses=AccountSerializer)
    def post(self, request: Request, username: str) -> Response:
        """Says that the account is held by its own person, and not by whoever made or reset it."""
        return Response(AccountSerializer(accounts.confirm_account(self.actor, username)).data)


class Tokens(ListEndpoint):
    needs = {"GET": "own-account", "POST": "own-account"}
    serializer_class = TokenSerializer
    queryset = Token.objects.none()

    def get_queryset(self) -> QuerySet[Token]:
        return people.tokens_seen_by(self.actor)

    @extend_schema(request=NewTokenSerializer, responses={201: IssuedTokenSerializer})
    def post(self, request: Request) -> Response:
        token, secret = tokens.issue_token(self.actor, **self.valid(NewTokenSerializer))
        return Response(IssuedTokenSerializer({"token": token, "secret": secret}).data, status=201)


class TokenExpiry(Endpoint):
    needs = {"POST": "own-account"}

    @extend_schema(request=ExpirySerializer, responses=TokenSerializer)
    def post(self, request: Request, token_id: int) -> Response:
        token = tokens.change_expiry(self.actor, token_id, **self.valid(ExpirySerializer))
        return Response(TokenSerializer(token).data)


class TokenRevocation(Endpoint):
    needs = {"POST": "own-account"}

    @extend_schema(request=None, responses=TokenSerializer)
    def post(self, request: Request, token_id: int) -> Response:
        return Response(TokenSerializer(tokens.revoke_token(self.actor, token_id)).data)


urlpatterns = [
    path("me/", Me.as_view(), name="api-me"),
    path("accounts/", Accounts.as_view(), name="api-accounts"),
    path("accounts/<str:username>/", OneAccount.as_view(), name="api-account"),
    path("accounts/<str:username>/reset/", AccountReset.as_view(), name="api-account-reset"),
    path("accounts/<str:username>/confirm/", AccountConfirmation.as_view(), name="api-account-confirm"),
    path("tokens/<int:token_id>/expiry/", TokenExpiry.as_view(), name="api-token-expiry"),
    path("tokens/", Tokens.as_view(), name="api-tokens"),
    path("tokens/<int:token_id>/revoke/", TokenRevocation.as_view(), name="api-token-revoke"),
]
