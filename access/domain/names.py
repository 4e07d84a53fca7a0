import re

from access.domain.roles import BUILT_IN, COMMAND_LINE, GATE, SYSTEM
from journal.errors import Refused

# No colon, so that no person can take a name such as agent:built-in.
_NAME = re.compile(r"[a-z0-9][a-z0-9._@+-]{0,63}")


def checked_name(text: str) -> str:
    name = text.strip().lower()
    if not _NAME.fullmatch(name):
        raise Refused("A name has 1 to 64 letters, digits and . _ @ + -, and starts with a letter or a digit.")
    if name in (SYSTEM.name, COMMAND_LINE.name, GATE.name, BUILT_IN.removeprefix("agent:")):
        raise Refused(f"The name {name} is reserved.")
    return name
