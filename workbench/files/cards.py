"""One file of an upload, as its page shows it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.forms import BoundField

from intake.models import UploadedFile
from intake.queries import earlier, uploads
from journal.domain.words import words
from journal.models import Batch
from readers.preview import Preview
from workbench.files.forms import FileForm
from workbench.files.wording import LABELS, for_page


@dataclass(frozen=True)
class Card:
    form: FileForm
    file: UploadedFile  # As it was last saved.

    @cached_property
    def shown(self) -> Preview:
        return uploads.preview_of(self.file)

    @cached_property
    def questions(self) -> list[str]:
        asked = [f"{each.problem}; {each.advice}" for each in self.shown.questions] or [self.shown.refusal or ""]
        return [f"{text[:1].upper()}{text[1:].rstrip('.')}." for text in map(for_page, asked) if text]

    def asks_of_columns(self) -> bool:
        return any(LABELS["columns"] in text or "no header" in text for text in self.questions)

    def asks_of_values(self) -> bool:
        return any(f"“{field.label}”" in text for text in self.questions for field in self.form.further_fields())

    def column_fields(self) -> list[BoundField]:
        return self.form.column_fields(self.shown)

    def columns_version(self) -> str:
        """Until this changes, the page keeps its lists of columns, with whatever is being chosen in them."""
        return hashlib.sha256(repr((uploads.kind_of(self.file).name, self.shown.header)).encode()).hexdigest()

    def has_new_columns(self) -> bool:
        return self.form.data.get(f"{self.form.prefix}-columns") != self.columns_version()

    def applied(self) -> list[str]:
        """All that will be applied, whether it was chosen here, remembered, or saved for the source."""
        options, said = uploads.options_of(self.file), []
        for name, field in FileForm.base_fields.items():
            if value := getattr(options, name, None):
                shown = dict(getattr(field.widget, "choices", ())).get(str(value), value)
                said.append(str(field.label) if field.widget.input_type == "checkbox" else f"{field.label}: {shown}")
        said += [f"{words(name)}: {value}" for name, value in options.defaults.items()]
        said += [
            f"“{word}” means {meaning or 'nothing'}" for own in options.words.values() for word, meaning in own.items()
        ]
        said += [f"Rows are left out if {header} is {' or '.join(values)}" for header, values in options.skip.items()]
        columns = options.for_orders().columns if self.file.kind == "orders" else options.columns
        return said + [
            f"{words(name)} " + (f"from “{header}”" if header else "is not read") for name, header in columns.items()
        ]

    def same_bytes(self) -> list[Batch]:
        return earlier.same_bytes(self.file) if "timezone" in uploads.kind_of(self.file).asks else []

    def columns(self) -> list[str]:
        names = ("line", *uploads.kind_of(self.file).shown_columns)
        said = {name: {row.get(name) for row in self.shown.rows} - {None} for name in names}
        return [name for name, values in said.items() if values and (name, values) != ("action", {"new"})]

    def rows(self) -> list[list[tuple[str, Any]]]:
        columns = self.columns()
        return [[(name, row[name]) for name in columns] for row in self.shown.rows]
