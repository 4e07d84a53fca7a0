"""How one command starts another, on this very code whether or not it is installed."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from django.conf import settings


def command(arguments: Sequence[str]) -> list[str]:
    return [sys.executable, "-Pm", "tieout", *arguments]


def environment(home: Path, *, keep: tuple[str, ...] = ()) -> dict[str, str]:
    """The caller's variables, but of Tieout's own only those that start with one of `keep`."""
    kept = {
        name: value for name, value in os.environ.items() if name.startswith(keep) or not name.startswith("TIEOUT_")
    }
    search_path = os.pathsep.join(filter(None, [str(settings.BASE_DIR), os.environ.get("PYTHONPATH")]))
    return {**kept, "TIEOUT_HOME": str(home), "PYTHONPATH": search_path}
