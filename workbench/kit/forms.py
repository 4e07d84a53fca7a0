from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar
from zoneinfo import available_timezones

from django.forms import BaseForm

from journal.domain.words import words
from journal.errors import Forbidden, Refused

Result = TypeVar("Result")


def choices(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(str(name), words(name)) for name in names]


@cache
def zone_names() -> tuple[str, ...]:
    """Finding them opens hundreds of files."""
    return ("UTC", *sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/")))


def cleaned(form: BaseForm) -> dict[str, Any]:
    """The fields of a form that cannot be shown again, such as a filter in an address. Any fault is a refusal."""
    if not form.is_valid():
        raise Refused(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


def attempt(form: BaseForm, operation: Callable[[dict[str, Any]], Result]) -> Result | None:
    """Runs the operation on a valid form's fields. A refusal goes on the form, so that nothing typed is lost."""
    if not form.is_valid():
        return None
    try:
        return operation(form.cleaned_data)
    except Forbidden:
        raise
    except Refused as refusal:
        form.add_error(None, str(refusal))
        return None
