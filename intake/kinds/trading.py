"""The records that are tied out: orders, fills and clock samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import readers.files
from access.domain.roles import Actor
from escalation.operations import settling
from intake.kinds.contract import Destination, FileKind, Incoming, Manner
from readers.contract import Kind
from readers.preview import preview
from recon.operations import ingest

_SHOWN = (
    *("venue", "valid_us", "symbol", "side", "qty", "price", "currency", "exec_id", "client_order_id"),
    *("orig_client_order_id", "venue_order_id", "status", "action", "ref_exec_id", "dispersion_us"),
)


def _store(actor: Actor, files: Sequence[Incoming], manner: Manner) -> list[ingest.Receipt]:
    inputs = []
    for file in files:
        kind = cast(Kind, file.kind)
        reading = readers.files.read(file.stream, file.name, kind, file.options)
        inputs.append(ingest.Input(file.name, kind, reading, file.options, file.source, continues=file.continues))
    return ingest.store(
        inputs,
        actor.name,
        live=manner.live,
        complete=manner.complete,
        infer_orders=manner.infer_orders,
        on_rows=manner.on_rows,
    ).receipts


BOOKS = Destination(_store, settling.settle)


def kind(name: Kind, label: str, words_in_name: str) -> FileKind:
    return FileKind(
        name=name,
        label=label,
        destination=BOOKS,
        preview=lambda stream, file_name, options: preview(stream, file_name, name, options),
        spec=readers.files.SPECS[name],
        words_in_name=words_in_name,
        shown_columns=_SHOWN,
        nouns={"orders": "order row", "fills": "fill", "samples": "clock sample"},
        asks=("venue", "timezone", "source"),
        side=ingest.SIDE_OF[name],
    )


CLEARING = replace(
    kind("clearing", "A clearer's statement", "clearer|clearing|cleared|prime"),
    shown_columns=("trade_date", "account", "symbol", "side", "qty", "price", "currency", "exec_id", "action"),
    nouns={"fills": "line"},
    asks=("venue",),
)


def _holdings(name: Kind, label: str) -> FileKind:
    """A file's name does not say whose positions it holds, so both kinds claim it, and a person chooses."""
    return replace(
        kind(name, label, "positions?|holdings?"),
        shown_columns=("date", "account", "symbol", "qty", "price", "currency"),
        nouns={"positions": "position", "adjustments": "adjustment"},
        asks=("venue",),
    )


POSITIONS = _holdings("positions", "A clearer's positions")
FIRM_POSITIONS = _holdings("firm-positions", "The firm's own positions")
