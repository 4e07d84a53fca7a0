"""Django settings. Whatever an operator may change is a TIEOUT_* environment variable."""

from functools import cache
from pathlib import Path

import environ
from django.utils.functional import lazy

from tieout import home
from tieout.web_settings import *  # noqa: F403

env = environ.Env()

BASE_DIR = Path(__file__).resolve().parent.parent
TIEOUT_HOME = home.locate()
TIEOUT_DATABASE_URL = env.str("TIEOUT_DATABASE_URL", "")
TIEOUT_REDIS_URL = env.str("TIEOUT_REDIS_URL", "")

# Lazy, so that a command which signs nothing, such as checking a pack, writes nothing.
SECRET_KEY = env.str("TIEOUT_SECRET_KEY", "") or lazy(cache(home.secret), str)(TIEOUT_HOME, "secret-key")
DEBUG = False

INSTALLED_APPS = [
    "tieout",
    "workbench",
    "agents",
    "compliance",
    "counterparties",
    "intake",
    "rebates",
    "escalation",
    "recon",
    "access",
    "journal",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.postgres",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    # It loads an HTTP client, which every command would wait for.
    *(["allauth.socialaccount.providers.openid_connect"] if env.str("TIEOUT_OIDC_ISSUER", "") else []),
    "django_htmx",
    "drf_spectacular_sidecar",
]

DATABASES = {
    "default": {
        "ENGINE": "tieout.database",
        "NAME": "postgres",
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
    }
}
# A process that holds the log or a venue, and says nothing to the database for this long, loses its transaction.
TIEOUT_STALL_SECONDS = env.int("TIEOUT_STALL_SECONDS", 45)
# The web server and the workers set their own, shorter, waits.
TIEOUT_LOCK_WAIT_SECONDS = env.int("TIEOUT_LOCK_WAIT_SECONDS", 900)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

TIEOUT_VERIFY_HOURS = env.float("TIEOUT_VERIFY_HOURS", 6)

USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

TIEOUT_WEBHOOK_URL = env.str("TIEOUT_WEBHOOK_URL", "")
TIEOUT_WEBHOOK_SECRET = env.str("TIEOUT_WEBHOOK_SECRET", "") or lazy(home.secret, str)(TIEOUT_HOME, "webhook-secret")
TIEOUT_ALERT_EMAILS = env.list("TIEOUT_ALERT_EMAILS", default=[])
DEFAULT_FROM_EMAIL = env.str("TIEOUT_EMAIL_FROM", "tieout@localhost")
EMAIL_TIMEOUT = 10
globals().update(env.email_url("TIEOUT_EMAIL_URL", default="smtp://localhost:25"))

TIEOUT_SFTP_PASSWORD = env.str("TIEOUT_SFTP_PASSWORD", "")

# Such as anthropic:claude-sonnet-5-5. With none, no case file leaves the machine.
TIEOUT_LLM_MODEL = env.str("TIEOUT_LLM_MODEL", "")
TIEOUT_LLM_URL = env.str("TIEOUT_LLM_URL", "")
TIEOUT_LLM_KEY = env.str("TIEOUT_LLM_KEY", "")
TIEOUT_LLM_SECONDS = env.float("TIEOUT_LLM_SECONDS", 60)
TIEOUT_LLM_STEPS = env.int("TIEOUT_LLM_STEPS", 6)
TIEOUT_LLM_DAILY_USD = env.float("TIEOUT_LLM_DAILY_USD", 5)
TIEOUT_LLM_DAILY_TOKENS = env.int("TIEOUT_LLM_DAILY_TOKENS", 2_000_000)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"class": "tieout.service.logs.JsonFormatter"}},
    "filters": {
        "not_about_unix_sockets": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: "No hostname was supplied" not in record.getMessage(),
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": env.str("TIEOUT_LOG_LEVEL", "warning").upper()},
    "loggers": {
        "gunicorn.error": {"handlers": [], "level": "WARNING", "propagate": True},
        "kombu.connection": {"filters": ["not_about_unix_sockets"]},
        # It logs a traceback for each failure that `watch` reports in one line.
        "paramiko": {"level": "CRITICAL"},
    },
}
