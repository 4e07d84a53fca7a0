"""The settings of the pages, sign-in and the API."""

from pathlib import Path
from urllib.parse import urlsplit

import environ

_env = environ.Env()

# The address at which people reach Tieout, such as https://tieout.example.com. Unset, it is loopback only.
TIEOUT_URL = _env.str("TIEOUT_URL", "").rstrip("/")
_address = urlsplit(TIEOUT_URL)
_LOOPBACK = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS = _env.list("TIEOUT_ALLOWED_HOSTS", default=_LOOPBACK) + ([_address.hostname] if TIEOUT_URL else [])

if _address.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    CSRF_TRUSTED_ORIGINS = [TIEOUT_URL]
    ALLAUTH_TRUSTED_PROXY_COUNT = _env.int("TIEOUT_PROXY_COUNT", 1)

ROOT_URLCONF = "tieout.urls"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "workbench.kit.headers.PrivacyHeadersMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "workbench.kit.guard.GuardMiddleware",
]

# A checkout has its templates at the top. A wheel has them inside `workbench`, where Django looks by itself.
_ROOT = Path(__file__).resolve().parent.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [] if (_ROOT / "workbench" / "templates").is_dir() else [_ROOT / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "workbench.kit.tags.viewer",
            ],
            "builtins": [
                "workbench.kit.formats",
                "workbench.files.tags",
                "workbench.rebates.formats",
                "workbench.kit.tags",
                "workbench.review.tags",
                "workbench.compliance.tags",
                "workbench.agents.panel",
                "workbench.feeds.tags",
                "workbench.approvals.tags",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
STATIC_URL = "/static/"
# Files are served from the installed packages, so there is no collecting step.
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "access.Account"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_AGE = 12 * 3600
SESSION_COOKIE_NAME = "tieout_session"
CSRF_COOKIE_NAME = "tieout_csrf"
CSRF_COOKIE_HTTPONLY = True
# Sign-in attempts are counted here, so every web process must share it.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "access_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
ACCOUNT_ADAPTER = "workbench.access.adapters.ClosedAccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_PRESERVE_USERNAME_CASING = False
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_SESSION_REMEMBER = True
MFA_TOTP_ISSUER = "Tieout"
MFA_TOTP_TOLERANCE = 1

_issuer = _env.str("TIEOUT_OIDC_ISSUER", "")
SOCIALACCOUNT_ADAPTER = "workbench.access.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_EMAIL_AUTHENTICATION = True
if _issuer:
    SOCIALACCOUNT_PROVIDERS = {
        "openid_connect": {
            "OAUTH_PKCE_ENABLED": True,
            "APPS": [
                {
                    "provider_id": "sso",
                    "name": _env.str("TIEOUT_OIDC_NAME", "single sign-on"),
                    "client_id": _env.str("TIEOUT_OIDC_CLIENT_ID"),
                    "secret": _env.str("TIEOUT_OIDC_CLIENT_SECRET"),
                    "settings": {"server_url": _issuer.rstrip("/")},
                }
            ],
        }
    }

# Browsers apply form-action to redirects too, and single sign-on passes through hosts that only its provider knows.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
    + ("" if _issuer else "; form-action 'self'")
)

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "workbench.kit.api.authentication.BearerAuthentication",
        "workbench.kit.api.authentication.BrowserAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "workbench.kit.api.paging.Cursor",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "workbench.kit.api.errors.handle",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Tieout",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}
