"""The files from which rebates are accrued."""

from collections.abc import Sequence
from dataclasses import replace

from access.domain.proposals import LONGEST_REASON
from access.domain.roles import Actor
from intake.kinds.contract import Destination, FileKind, Forecast, Incoming, Manner
from journal.models import Batch
from rebates.domain.files import deals, partners, programmes
from rebates.domain.files.parsed import ParsedFile
from rebates.operations import checking, loading, withdrawing, writing
from rebates.queries import effects, plans
from recon.operations.ingest import Receipt


def _terms_in(files: Sequence[Incoming]) -> tuple[list[programmes.ProgrammeFile], list[ParsedFile]]:
    def of_partners(file: Incoming) -> ParsedFile:
        read = partners.read_partners(file.stream, file.name, file.options)
        # A corrected row has a cell for its master even if its file had none.
        return (
            replace(read, keeps_masters=file.continues.details.get("keeps_masters", True)) if file.continues else read
        )

    return (
        [programmes.read_programme(file.stream, file.name) for file in files if file.kind == PROGRAMME.name],
        [of_partners(file) for file in files if file.kind == PARTNERS.name],
    )


def _store(actor: Actor, files: Sequence[Incoming], manner: Manner) -> list[Receipt]:
    deal_files = [deals.read_deals(f.stream, f.name, reading=f.options) for f in files if f.kind == DEALS.name]
    reason = f"Loaded {', '.join(file.name for file in files)}."[:LONGEST_REASON]
    load = loading.load(actor, *_terms_in(files), deal_files, live=manner.live, reason=reason)
    stored = [(each.batch_id, each.loaded_before) for each in load.terms]
    stored += [(each.batch_id, each.loaded_before) for each in load.deals]
    in_order = [file for kind in (PROGRAMME, PARTNERS, DEALS) for file in files if file.kind == kind.name]
    return [
        Receipt(Batch.objects.get(id=batch_id), loaded_before)
        for batch_id, loaded_before in (stored[in_order.index(file)] for file in files)
    ]


def _foresee(files: Sequence[Incoming]) -> Forecast | None:
    if all(file.kind == DEALS.name for file in files):
        return None
    plan = plans.plan(*_terms_in(files))
    return Forecast(plan.lines(), [*[plans.NEEDS_TWO] * plan.is_correction, *plan.warnings()])


def _why_two_withdraw(going: Sequence[Batch]) -> str:
    return " ".join(["It bears on what partners are paid.", *effects.of_withdrawing(going)])


REBATES = Destination(
    _store,
    checking.catch_up,
    locks=writing.ALL_LOCKS,
    foresee=_foresee,
    withdrawing=withdrawing.withdrawing,
    why_two_withdraw=_why_two_withdraw,
)

DEALS = FileKind(
    name="deals",
    label="Clients' deals, for rebates",
    destination=REBATES,
    preview=deals.preview,
    spec=deals.DEALS,
    words_in_name="deals|reporthistory",
    shown_columns=("deal_id", "partner", "lots", "valid_us", "symbol", "action"),
    nouns={
        "deals": "deal",
        "cancellations": "cancellation",
        "repeats": "repeat",
        "not_deals": "balance row",
        "held": "held row",
        "dismissed": "dismissed deal",
    },
    asks=("timezone", "partner"),
    permission="send-deals",
)
PARTNERS = FileKind(
    name="partners",
    label="Rebate partners",
    destination=REBATES,
    preview=partners.preview,
    spec=partners.PARTNERS,
    words_in_name="partners|ibs",
    shown_columns=("partner", "programme", "master", "effective_from"),
    nouns={"changes": "change", "proposed": "proposed correction"},
    permission="manage-rebates",
)
PROGRAMME = FileKind(
    name="programme",
    label="A rebate programme",
    destination=REBATES,
    preview=programmes.preview,
    spec=None,
    words_in_name="toml",
    shown_columns=("programme", "from_lots", "per_lot", "currency"),
    nouns={"changes": "change", "proposed": "proposed correction"},
    permission="manage-rebates",
)
