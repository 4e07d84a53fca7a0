from typing import Any

from django import forms

from intake.kinds import KINDS
from intake.models import UploadedFile
from intake.queries import quarantine, uploads
from journal.domain.words import words
from readers.preview import Preview
from workbench.files.wording import LABELS
from workbench.kit.forms import choices
from workbench.settings.forms import TomlField

UNREAD = "(not read)"


def _select(label: str, *options: tuple[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=[("", "Automatic"), *options])


def _name(label: str, help_text: str = "", **attributes: str) -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "off", **attributes})
    return forms.CharField(label=label, required=False, max_length=100, help_text=help_text, widget=widget)


class FileForm(forms.Form):
    """An empty field leaves the choice to the source's saved settings, or else to the reader."""

    kind = forms.ChoiceField(
        label="It holds", required=False, choices=[("", "Choose…"), *((k.name, k.label) for k in KINDS.values())]
    )
    venue = _name(LABELS["venue"], "If the file names none.")
    timezone = _name(LABELS["timezone"], "If its times have none.", list="zones")
    source = _name(LABELS["source"], "Needed if one side has several records.", list="sources")
    partner = _name(LABELS["partner"], "If the deals name none, as in one account's report.")

    date_order = _select(LABELS["date_order"], ("dmy", "Day first"), ("mdy", "Month first"), ("ymd", "Year first"))
    decimal_mark = _select(LABELS["decimal_mark"], (".", "Point: 1,234.5"), (",", "Comma: 1.234,5"))
    repeated_hour = _select(LABELS["repeated_hour"], ("first", "The first"), ("second", "The second"))
    sheet = _name(LABELS["sheet"])
    header_row = forms.IntegerField(label=LABELS["header_row"], required=False, min_value=1, max_value=10_000)
    encoding = _name(LABELS["encoding"], "Such as cp1251.")
    counterparty = _name(LABELS["counterparty"])
    signed_quantities = forms.BooleanField(label=LABELS["signed_quantities"], required=False)
    dates_only = forms.BooleanField(label=LABELS["dates_only"], required=False)
    own_order_ids = forms.BooleanField(label=LABELS["own_order_ids"], required=False)
    covers = _select(LABELS["covers"], ("whole", "The whole of its days"), ("part", "A part, which takes nothing out"))
    price_fractions = _select(
        LABELS["price_fractions"], ("32nds", "32nds"), ("64ths", "64ths"), ("thousands", "Thousands")
    )
    price_is_cash = forms.NullBooleanField(
        label=LABELS["price_is_cash"],
        required=False,
        widget=forms.Select(choices=[("", "Automatic"), ("False", "Prices"), ("True", "The cash for one contract")]),
    )
    other = TomlField(None, label=LABELS["other"], help_text='As TOML, such as words.side = { K = "buy" }')

    # Each is asked only of the kinds of file that name it.
    FIRST = ("venue", "timezone", "source", "partner")
    OF_FILLS = ("counterparty", "signed_quantities", "own_order_ids", "covers", "price_fractions", "price_is_cash")

    def __init__(self, file: UploadedFile, data: Any = None) -> None:
        self.file = file
        self.mapping_name = "order_columns" if file.kind == "orders" else "columns"
        reading = dict(file.reading)
        mapping = reading.pop(self.mapping_name, {})
        defaults = dict(reading.pop("defaults", {}))
        reading |= {"partner": defaults.pop("partner", "")} | ({"defaults": defaults} if defaults else {})
        initial = {name: reading.pop(name) for name in self.base_fields if name in reading}
        initial |= {f"column_{name}": header or UNREAD for name, header in mapping.items()}
        initial |= {"kind": file.kind, "source": file.source, "other": reading}
        super().__init__(data, prefix=f"file{file.id}", initial=initial)
        if file.kind == "clearing":
            self.fields["venue"] = _name("Clearer", "Whose statement it is. Its name stands where a venue's would.")
        for name in {column.name for kind in KINDS.values() if kind.spec for column in kind.spec.columns}:
            self.fields[f"column_{name}"] = forms.CharField(required=False, strip=False, label=words(name))

    def reading(self) -> dict[str, Any]:
        chosen = {name: value for name, value in self.cleaned_data.items() if value and name not in ("kind", "source")}
        chosen |= {"price_is_cash": False} if self.cleaned_data["price_is_cash"] is False else {}
        columns = {name: chosen.pop(name) for name in sorted(chosen) if name.startswith("column_")}
        mapping = {name.removeprefix("column_"): "" if header == UNREAD else header for name, header in columns.items()}
        mapping_name = "order_columns" if self.cleaned_data["kind"] == "orders" else "columns"
        other = chosen.pop("other", {})
        if partner := chosen.pop("partner", ""):
            defaults = other.get("defaults")
            chosen["defaults"] = (defaults if isinstance(defaults, dict) else {}) | {"partner": partner}
        return other | chosen | ({mapping_name: mapping} if mapping else {})

    def first_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("kind", *uploads.kind_of(self.file).asks)]

    def further_fields(self) -> list[forms.BoundField]:
        unasked = ("kind", *self.FIRST, *(() if uploads.kind_of(self.file).side else self.OF_FILLS))
        return [self[name] for name in self.base_fields if name not in unasked]

    def column_fields(self, shown: Preview) -> list[forms.BoundField]:
        """A list of the file's headers for each of Tieout's columns, whose first entry says what is read now."""
        headers = [
            (header, f"{header} · {shown.examples.get(header, '')[:24]}".rstrip(" ·")) for header in shown.header
        ]
        fields, spec = [], uploads.kind_of(self.file).spec
        for column in spec.columns if spec else ():
            name, found = f"column_{column.name}", shown.mapping.get(column.name, [])
            automatic = "Choose…" if len(found) > 1 else found[0] if found else "None"
            automatic = "Automatic" if self[name].value() else automatic
            self.fields[name].widget = forms.Select(choices=[("", automatic), *headers, (UNREAD, "Do not read")])
            fields.append(self[name])
        return fields


class LoadForm(forms.Form):
    complete = forms.BooleanField(
        label="These files are complete",
        help_text="Whatever has no pair is raised now. Untick this if the other side is still to come.",
        required=False,
    )
    infer_orders = forms.BooleanField(
        label="We have no order file",
        help_text="Orders are taken from the firm's fills, so over-fills go unchecked.",
        required=False,
    )
    remember = forms.BooleanField(
        label="Save the choices",
        help_text="The next file with the same header is read in the same way. A named source's settings change too.",
        required=False,
    )


class QuarantineFilter(forms.Form):
    state = forms.ChoiceField(choices=choices(quarantine.STATES), required=False)
    file = forms.IntegerField(required=False, min_value=0, max_value=2**62, widget=forms.HiddenInput)


class CorrectionForm(forms.Form):
    def __init__(self, fields: dict[str, str], data: Any = None) -> None:
        super().__init__(data, initial=fields)
        for name in fields:
            self.fields[name] = forms.CharField(required=False, max_length=500, label=words(name))
