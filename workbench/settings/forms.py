"""Forms made from the documents' own definitions, so that a new setting needs no form of its own."""

import tomllib
from collections.abc import Collection
from typing import Any

import msgspec
from django import forms
from msgspec import inspect

from escalation.domain import wording
from escalation.domain.decisions import LONGEST_NOTE
from recon.domain.settings import EXCHANGE, FIRM
from workbench.kit.forms import choices

_TABLES = (inspect.DictType, inspect.StructType)
_LISTS = (inspect.VarTupleType, inspect.TupleType)


class TomlField(forms.CharField):
    """A table's lines, or else a list under its own name."""

    def __init__(self, list_name: str | None, **options: Any) -> None:
        self.list_name = list_name
        super().__init__(required=False, widget=forms.Textarea({"class": "mono", "spellcheck": "false"}), **options)

    def prepare_value(self, value: Any) -> str:
        if value and not isinstance(value, str):
            value = msgspec.toml.encode({self.list_name: value} if self.list_name else value).decode()
        self.widget.attrs["rows"] = min(max((value or "").count("\n") + 1, 2), 14)
        return value or ""

    def clean(self, value: Any) -> Any:
        try:
            data = tomllib.loads(super().clean(value), parse_float=str)
        except tomllib.TOMLDecodeError as error:
            raise forms.ValidationError(f"This is not TOML: {error}.") from None
        if self.list_name and set(data) - {self.list_name}:
            raise forms.ValidationError(f"Write {self.list_name} = [...], or start each row with [[{self.list_name}]].")
        return data.get(self.list_name) if self.list_name else data


class EntryForm(forms.Form):
    """The values of one entry. A field that is left empty takes its default."""

    def __init__(self, data: Any, kind: type, values: dict[str, Any], without: Collection[str]) -> None:
        described = inspect.type_info(kind)
        assert isinstance(described, inspect.StructType)
        super().__init__(data, initial=_as_typed(values))
        self.fields.update({field.name: _field(field) for field in described.fields if field.name not in without})

    def values(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value not in ("", None, {})}

    def simple(self) -> list[forms.BoundField]:
        found = (field for field in self if not isinstance(field.field, TomlField))
        return sorted(found, key=lambda field: field.widget_type == "checkbox")

    def long(self) -> list[forms.BoundField]:
        return [field for field in self if isinstance(field.field, TomlField)]


def _field(field: inspect.Field) -> forms.Field:
    kind = field.type.types[0] if isinstance(field.type, inspect.UnionType) else field.type
    options: dict[str, Any] = {
        "label": wording.label(field.name),
        "help_text": wording.FIELDS.get(field.name, "  ")[1].strip(),
    }
    if isinstance(kind, _TABLES + _LISTS):
        return TomlField(field.name if isinstance(kind, _LISTS) else None, **options)
    if isinstance(kind, inspect.BoolType):
        return forms.BooleanField(required=False, initial=field.default, **options)
    if isinstance(kind, inspect.LiteralType):
        blank = [("", "Default")] * (field.default is None)
        return forms.ChoiceField(
            choices=blank + choices(map(str, kind.values)), required=False, initial=field.default, **options
        )
    hint = "" if field.default in (None, msgspec.NODEFAULT) else str(field.default)
    if isinstance(kind, inspect.TimeType):
        return forms.TimeField(required=False, widget=forms.TimeInput({"placeholder": hint}), **options)
    return forms.CharField(required=field.required, widget=forms.TextInput({"placeholder": hint}), **options)


class NamedForm(forms.Form):
    name = forms.CharField(max_length=100)


class SourceScopeForm(forms.Form):
    side = forms.ChoiceField(choices=choices([EXCHANGE, FIRM]))
    venue = forms.CharField(required=False, max_length=100, empty_value=None, help_text="Empty for every venue.")
    name = forms.CharField(
        label="Source",
        required=False,
        max_length=100,
        empty_value=None,
        help_text="Empty for every source of that side.",
    )


class ProposalForm(forms.Form):
    document = forms.ChoiceField(choices=choices(["policy", "settings"]), widget=forms.HiddenInput)
    content = forms.JSONField(required=False, widget=forms.HiddenInput)
    version = forms.IntegerField(widget=forms.HiddenInput)
    reason = forms.CharField(max_length=LONGEST_NOTE, help_text="It goes on the log.")


def _as_typed(value: Any) -> Any:
    """With 15 where the document has 15.0."""
    if isinstance(value, dict):
        return {name: _as_typed(inner) for name, inner in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value
