"""Which of people's decisions count as overrides."""

from typing import Any

ALWAYS = {
    "exception.undone": "undid a decision",
    "exception.rejected": "rejected a colleague's proposal",
    "exception.suggestion-rejected": "rejected a suggestion",
}
_AGAINST_THE_MATCHER = {
    "exception.matched": "matched by hand",
    "exception.written-off": "wrote off a difference",
    "exception.over-fill-closed": "closed an over-fill",
}
_TYING_OUT = ("link", "match", "register-order")


def of(kind: str, body: dict[str, Any], suggestion: dict[str, Any] | None) -> str | None:
    """What kind of override a decision was, given the suggestion that its exception then had."""
    if kind in ALWAYS:
        return ALWAYS[kind]
    if "part_of" in body:
        return None
    if suggestion and _contradicts(body["decision"], suggestion):
        return "went against a suggestion"
    return _AGAINST_THE_MATCHER.get(kind)


def _contradicts(decision: dict[str, Any], suggestion: dict[str, Any]) -> bool:
    action = decision["action"]
    if suggestion["action"] == "suggest-break":
        return action in _TYING_OUT
    if suggestion["action"] != "suggest-match" or action in ("match", "escalate"):
        return False
    return action != "link" or decision["key"] != suggestion.get("key")
