"""The forms for programmes and partners."""

import io
import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from django import forms

from access.domain.proposals import LONGEST_REASON
from journal.domain.time import from_us, iso, to_us
from journal.errors import Refused
from journal.queries import now
from rebates.domain import changes
from rebates.domain.files.parsed import ParsedFile
from rebates.domain.files.partners import read_partners
from rebates.domain.files.programmes import ProgrammeFile, read_programme
from rebates.domain.programmes import BEGINNING, FIXED, MAX_TIERS
from rebates.domain.terms import Membership, Terms, Version, in_force
from workbench.kit.forms import choices, zone_names

SPARE_TIERS = 3
ON_A_DATE = "date"
Files = tuple[list[ProgrammeFile], list[ParsedFile]]


class TermsForm(forms.Form):
    name = forms.CharField(max_length=200)
    starts = forms.ChoiceField(label="These terms apply", required=False)
    date = forms.DateField(
        required=False, widget=forms.DateInput({"type": "date"}), help_text="From midnight in the programme's zone."
    )
    reason = forms.CharField(required=False, max_length=LONGEST_REASON, help_text="For whoever approves it.")

    exists = False

    def set_history(self, history: Sequence[Version | Membership]) -> None:
        starts = dict.fromkeys(record.effective_us for record in reversed(history))
        self.exists = self.fields["name"].disabled = bool(history)
        self.fields["starts"].choices = [  # type: ignore[attr-defined]
            ("", "From now" if history else "From the beginning"),
            (ON_A_DATE, "From the date below"),
            *((iso(from_us(at)) if at else BEGINNING, f"In place of those from {changes.moment(at)}") for at in starts),
        ]

    def clean(self) -> None:
        fields = self.cleaned_data
        if (fields.get("starts") == ON_A_DATE) != bool(fields.get("date")):
            self.add_error("date", "Give a date and choose “From the date below”, or do neither.")

    def written(self) -> bytes:
        """The form as a file, which is stored as any other is."""
        fields = self.cleaned_data
        start = fields["date"] or fields["starts"]
        return json.dumps(self.record() | ({"effective_from": start} if start else {}), default=str).encode()

    def record(self) -> dict[str, Any]:
        raise NotImplementedError

    def as_files(self) -> Files:
        raise NotImplementedError

    def own_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in ("starts", "date", "reason")]


class ProgrammeForm(TermsForm):
    currency = forms.CharField(max_length=10, initial="USD")
    period = forms.ChoiceField(label="Volume is counted by", choices=choices(("month", "quarter", "lifetime")))
    timezone = forms.ChoiceField(label="Time zone", help_text="Periods start at midnight here.")
    attribute_to = forms.ChoiceField(
        label="Deals are credited to", choices=[("direct", "The direct partner"), ("master", "The top of its chain")]
    )
    decimals = forms.IntegerField(required=False, min_value=0, max_value=18, help_text="If not the currency's own.")

    def __init__(self, data: Any, terms: Terms, name: str) -> None:
        history = terms.programmes.get(name, [])
        shown = (in_force(history, to_us(now())) or history[0]).programme if history else None
        super().__init__(data, initial={key: getattr(shown, key) for key in ("name", "attribute_to", *FIXED) if shown})
        self.set_history(history)
        zones = dict.fromkeys([*zone_names(), *([shown.timezone] if shown else [])])
        self.fields["timezone"].choices = [(zone, zone) for zone in zones]  # type: ignore[attr-defined]
        for key in FIXED:
            self.fields[key].disabled = bool(history)
        self.tiers = [(f"{tier.from_lots:f}", f"{tier.per_lot:f}") for tier in shown.tiers] if shown else [("0", "")]
        if data is not None:
            typed = zip_longest(data.getlist("from_lots"), data.getlist("per_lot"), fillvalue="")
            self.tiers = [(lots.strip(), rate.strip()) for lots, rate in typed if lots.strip() or rate.strip()]

    def tier_rows(self) -> list[tuple[str, str]]:
        return (self.tiers + [("", "")] * SPARE_TIERS)[:MAX_TIERS]

    def clean(self) -> None:
        super().clean()
        if not self.tiers or not all(map(all, self.tiers)):
            self.add_error(None, "Give each tier the lots that it starts from, and its rate.")

    def record(self) -> dict[str, Any]:
        tiers = [{"from_lots": lots, "per_lot": rate} for lots, rate in self.tiers]
        return {key: self.cleaned_data[key] for key in ("name", "attribute_to", *FIXED)} | {"tiers": tiers}

    def as_files(self) -> Files:
        return [read_programme(io.BytesIO(self.written()), f"Programme {self.cleaned_data['name']}", "json")], []


class PartnerForm(TermsForm):
    programme = forms.ChoiceField()
    master = forms.ChoiceField(required=False)

    def __init__(self, data: Any, terms: Terms, name: str) -> None:
        history = terms.partners.get(name, [])
        shown = in_force(history, to_us(now())) or next(iter(history), None)
        super().__init__(data, initial=vars(shown) if shown else {})
        self.set_history(history)
        masters = sorted(terms.partners.keys() - {name} | ({shown.master} if shown and shown.master else set()))
        self.fields["programme"].choices = [(each, each) for each in sorted(terms.programmes)]  # type: ignore[attr-defined]
        self.fields["master"].choices = [("", "None"), *((each, each) for each in masters)]  # type: ignore[attr-defined]

    def record(self) -> dict[str, Any]:
        fields = self.cleaned_data
        return {"partner": fields["name"], "programme": fields["programme"], "master": fields["master"]}

    def as_files(self) -> Files:
        file = read_partners(io.BytesIO(b"[" + self.written() + b"]"), f"Partner {self.cleaned_data['name']}")
        if file.rejects.height:
            raise Refused(f"{file.rejects['reason'][0].capitalize()}.")
        return [], [replace(file, keeps_masters=False)]
