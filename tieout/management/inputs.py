"""The input options that `reconcile`, `ingest` and `watch` share."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, get_args

from access.domain.roles import COMMAND_LINE
from escalation.operations import instruments
from journal.errors import Refused
from readers import answers
from readers.contract import Kind
from readers.questions import Unanswered
from recon.operations import ingest
from recon.queries import settings as stored_settings
from recon.queries import statements

KINDS: tuple[Kind, ...] = get_args(Kind)
_NAMES_A_SETTING = re.compile(r"\b(?:set|setting) `([\w.]+)`")


def store(options: dict[str, Any], complete: bool, on_rows: Callable[[int], None]) -> ingest.Load:
    with ExitStack() as files:
        opened = [(kind, path.name, files.enter_context(open_file(path))) for kind in KINDS for path in options[kind]]
        tables = [(files.enter_context(open_file(path)), path.name) for path in options.get("instruments", ())]
        if not tables:
            return store_opened(opened, options, complete, on_rows)
        with instruments.loading(tables, COMMAND_LINE.name) as once_read:
            return store_opened(opened, options, complete, on_rows, once_read)


def store_opened(
    files: Sequence[tuple[Kind, str, BinaryIO]],
    options: dict[str, Any],
    complete: bool = False,
    on_rows: Callable[[int], None] = lambda count: None,
    once_read: Callable[[], None] = lambda: None,
) -> ingest.Load:
    by_day = any(kind in ingest.OF_A_CLEARER for kind, _, _ in files) or statements.exist()
    with _saying_how_to_answer():
        inputs = [
            ingest.open_input(
                file,
                name,
                kind,
                venue=options["clearer" if kind in ingest.OF_A_CLEARER else "venue"],
                source=_source_for(kind, options["source"]),
                timezone=options["timezone"],
                answered=options["set"],
                needs_venue=not by_day,
            )
            for kind, name, file in files
        ]
        return ingest.store(
            inputs,
            COMMAND_LINE.name,
            complete=complete,
            infer_orders=options["infer_orders"],
            on_rows=on_rows,
            once_read=once_read,
        )


@contextmanager
def _saying_how_to_answer() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        text = str(refusal)
        advice = [question.advice for question in refusal.questions] if isinstance(refusal, Unanswered) else [text]
        choices = (_NAMES_A_SETTING.findall(each) for each in advice if "--" not in each)
        flags = [" or ".join(f"--set {answers.form_of(setting)}" for setting in named) for named in choices if named]
        if not flags:
            raise
        raise Refused(f"{text.removesuffix('.')} (add {' '.join(flags)})") from None


def open_file(path: Path) -> BinaryIO:
    try:
        file = path.open("rb")
    except OSError as error:
        raise Refused(f"{path}: {error.strerror}.") from None
    if not file.seekable():
        file.close()
        raise Refused(f"{path}: it is a pipe, and an input is read more than once. Save it to a file first.")
    return file


def _source_for(kind: Kind, name: str | None) -> str | None:
    """A source that the settings define for one side says nothing about the other side's files."""
    sides = {entry.side for entry in stored_settings.in_force().sources if entry.name == name}
    return name if not sides or ingest.SIDE_OF[kind] in sides else None
