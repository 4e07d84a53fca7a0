"""The product's settings in a home that belongs to this test run alone."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("TIEOUT_")]:
    del os.environ[name]
os.environ["TIEOUT_HOME"] = tempfile.mkdtemp(prefix="tieout-tests-")
atexit.register(shutil.rmtree, os.environ["TIEOUT_HOME"], ignore_errors=True)

from tieout.settings import *  # noqa: E402, F403

DATABASES["default"]["CONN_MAX_AGE"] = 0  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")  # noqa: F405
