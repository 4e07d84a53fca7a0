"""What a kind of file must say, so that it can be uploaded, previewed, loaded and corrected like any other."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, BinaryIO

from access.domain.roles import Actor
from journal.domain.words import counted
from journal.models import Batch
from readers.options import ReadOptions
from readers.preview import Preview
from readers.spec import Spec
from recon.domain.settings import SourceSide
from recon.operations.ingest import Receipt


@dataclass(frozen=True)
class Incoming:
    """A file, and all that has been said about it."""

    name: str
    kind: str
    stream: BinaryIO
    options: ReadOptions
    source: str | None = None
    continues: Batch | None = None  # For a corrected row, the file that it came in.


@dataclass(frozen=True)
class Manner:
    """What has been said about a load as a whole."""

    live: bool = False
    complete: bool = True
    infer_orders: bool = False
    on_rows: Callable[[int], None] = lambda count: None


@dataclass(frozen=True)
class Forecast:
    lines: Sequence[str]
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Destination:
    """Where some kinds of file go. The files of one upload that share a destination are stored by one call."""

    # Runs in the load's transaction, and gives a receipt for each file, in order.
    store: Callable[[Actor, Sequence[Incoming], Manner], Sequence[Receipt]]
    # Works out what follows from the stored rows, once they are committed.
    catch_up: Callable[[], object]
    # The locks that `store` takes. An upload takes them first, because no lock may be taken after the log's.
    locks: tuple[str, ...] = ()
    # What loading these files would do, if a person should see that first.
    foresee: Callable[[Sequence[Incoming]], Forecast | None] | None = None
    # Surrounds the withdrawal of a file, which comes first, and of the batches that continue it.
    withdrawing: Callable[[Actor, Sequence[Batch]], AbstractContextManager[None]] = lambda actor, going: nullcontext()
    # Why that always needs a second person, or nothing if it goes by its effect on exceptions.
    why_two_withdraw: Callable[[Sequence[Batch]], str] = lambda going: ""


@dataclass(frozen=True, kw_only=True)
class FileKind:
    name: str
    label: str
    destination: Destination
    preview: Callable[[BinaryIO, str, ReadOptions], Preview]
    spec: Spec | None  # Its columns, unless it is not a table.
    words_in_name: str  # A pattern for the words by which a file's name suggests this kind.
    shown_columns: tuple[str, ...]  # Those that a preview shows, if they hold anything.
    nouns: Mapping[str, str]  # For each count in its batch's details, what is counted.
    asks: tuple[str, ...] = ()  # The fields that the upload page puts first.
    side: SourceSide | None = None  # The side whose sources' settings say how to read it, if it has sources.
    permission: str = "load-files"

    def contents(self, details: Mapping[str, Any]) -> str:
        """What a stored file held: "2 orders, 3 fills"."""
        return ", ".join(counted(details[name], noun) for name, noun in self.nouns.items() if details.get(name))
