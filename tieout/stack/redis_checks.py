"""Whether a Redis will do as the broker. One that is too old makes every worker end as soon as it starts."""

import re
import shutil
import ssl
import subprocess
from functools import cache
from urllib.parse import parse_qsl, urlencode, urlsplit

from journal.errors import Refused

OLDEST = (6, 2)
_VERIFIED = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}


@cache
def local_server() -> str | None:
    """The machine's own redis-server, unless it is too old."""
    program = shutil.which("redis-server")
    said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout if program else ""
    return program if _version(said.partition("v=")[2]) >= OLDEST else None


def verifying(url: str) -> str:
    """Kombu checks no certificate unless the address tells it to."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    return parts._replace(query=urlencode(_VERIFIED | dict(parse_qsl(parts.query)))).geturl()


def require_usable(url: str) -> None:
    """A Redis that is merely down passes, since every part waits for it to come back."""
    import redis
    from kombu import Connection
    from kombu.exceptions import OperationalError

    try:
        with Connection(verifying(url), transport_options={"socket_timeout": 5}) as connection:
            connection.ensure_connection(max_retries=0)
            found = str(connection.default_channel.client.info("server")["redis_version"])
    except (OperationalError, redis.RedisError, OSError) as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLCertVerificationError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise Refused(
                f"The certificate of the Redis in TIEOUT_REDIS_URL is not trusted ({cause.verify_message}). "
                "For your own authority, add ?ssl_ca_certs=/path/to/ca.pem to the address."
            ) from None
        return
    if _version(found) < OLDEST:
        raise Refused(f"The Redis in TIEOUT_REDIS_URL is version {found}, and Tieout needs 6.2 or later.")


def _version(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)[:2]))
