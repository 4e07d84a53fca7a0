"""The whole authorisation-code flow, against an OpenID Connect provider on loopback."""

import json
import runpy
import threading
import time
from base64 import urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from access.domain.roles import COMMAND_LINE
from access.models import Account
from access.operations.accounts import change_account

TENANT = "0f0f0f0f-1111-2222-3333-444444444444"
ADDRESS = "desk@example.com"
KEY = rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Provider(BaseHTTPRequestHandler):
    """It answers only at its exact paths, and grants a token only for the right secret and PKCE verifier."""

    def do_GET(self):
        origin, claims = self.server.origin, self.server.claims
        endpoints = {f"{name}_endpoint": f"{origin}/{name}" for name in ("authorization", "token", "userinfo")}
        answers = {
            f"/{TENANT}/v2.0/.well-known/openid-configuration": {
                **endpoints,
                "issuer": self.server.issuer,
                "jwks_uri": f"{origin}/keys",
            },
            "/userinfo": {name: claims[name] for name in ("sub", "email", "email_verified") if name in claims},
        }
        self.answer(answers.get(self.path))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        is_right = (form["client_secret"], challenge) == ("a secret", self.server.challenge)
        claims = {"iss": self.server.issuer, "aud": "tieout", "exp": time.time() + 60, **self.server.claims}
        self.answer({"access_token": "granted", "id_token": jwt.encode(claims, KEY, "RS256")} if is_right else None)

    def answer(self, body):
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def sign_in(cast, client, settings, monkeypatch):
    """Signs in with these claims, and says as whom. Tieout is set up as its manual says, by the environment."""
    change_account(COMMAND_LINE, cast.operator.name, email=ADDRESS)

    def with_claims(ending="", **claims):
        server.issuer, server.claims = f"{server.origin}/{TENANT}/v2.0{ending}", {"sub": "1", **claims}
        for name, value in {"ISSUER": server.issuer, "CLIENT_ID": "tieout", "CLIENT_SECRET": "a secret"}.items():
            monkeypatch.setenv(f"TIEOUT_OIDC_{name}", value)
        settings.SOCIALACCOUNT_PROVIDERS = runpy.run_module("tieout.web_settings")["SOCIALACCOUNT_PROVIDERS"]
        assert "Continue with single sign-on" in client.get("/accounts/login/").text
        asked = dict(parse_qsl(urlsplit(client.post("/accounts/oidc/sso/login/")["Location"]).query))
        server.challenge = asked["code_challenge"]
        answer = client.get("/accounts/oidc/sso/login/callback/", {"code": "any", "state": asked["state"]})
        assert answer.status_code < 500
        assert Account.objects.count() == 1
        return client.get("/api/v1/me/").json().get("name")

    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield with_claims
        server.shutdown()


pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules")


@pytest.mark.parametrize(
    "claims",
    [
        {"email": ADDRESS, "email_verified": True},
        {"email": "Desk@Example.com", "tid": TENANT},
        {"preferred_username": ADDRESS, "tid": TENANT},
        {"email": ADDRESS, "tid": TENANT, "idp": "https://elsewhere.example/", "xms_edov": True},
    ],
    ids=["verified", "entra member", "entra member with no mailbox", "entra guest of a verified domain"],
)
def test_an_address_that_the_provider_stands_behind_is_admitted(sign_in, claims):
    assert sign_in(**claims) == "operator"


@pytest.mark.parametrize(
    "claims",
    [
        {"email": ADDRESS, "email_verified": False},
        {"email": ADDRESS},
        {"email": "other@example.com", "email_verified": True},
        {"email": ADDRESS, "tid": "another-directory"},
        {"email": ADDRESS, "tid": TENANT, "idp": "https://elsewhere.example/"},
        {"email": ADDRESS, "tid": TENANT, "xms_edov": False},
        {"email": ADDRESS, "email_verified": True, "aud": "another-application"},
    ],
    ids=["unverified", "unsaid", "no account", "other tenant", "entra guest", "unverified domain", "other audience"],
)
def test_any_other_is_not(sign_in, claims):
    assert sign_in(**claims) is None


def test_an_issuer_may_end_in_a_slash(sign_in):
    assert sign_in("/", email=ADDRESS, email_verified=True) == "operator"
