from typing import Any

from django.template.loader import render_to_string


def render_report(context: dict[str, Any]) -> str:
    """The printable page inside a pack."""
    return render_to_string("compliance/pack_report.html", context)
