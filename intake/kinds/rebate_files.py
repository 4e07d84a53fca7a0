"""The files from which rebates are accrued."""

from collections.abc import Sequence

from access.domain.roles import Actor
from intake.kinds.contract import Destination, FileKind, Incoming, Manner
from journal.models import Batch
from rebates.domain.files import deals, partners, programmes
from rebates.operations import checking, loading, writing
from recon.operations.ingest import Receipt


def _store(actor: Actor, files: Sequence[Incoming], manner: Manner) -> list[Receipt]:
    programme_files, partner_files, deal_files = (
        [file for file in files if file.kind == kind.name] for kind in (PROGRAMME, PARTNERS, DEALS)
    )
    load = loading.load(
        actor,
        [programmes.read_programme(file.stream, file.name) for file in programme_files],
        [partners.read_partners(file.stream, file.name, file.options) for file in partner_files],
        [deals.read_deals(file.stream, file.name, reading=file.options) for file in deal_files],
        live=manner.live,
    )
    stored = [(each.batch_id, each.loaded_before) for each in load.terms]
    stored += [(each.batch_id, each.loaded_before) for each in load.deals]
    in_order = [*programme_files, *partner_files, *deal_files]
    return [
        Receipt(Batch.objects.get(id=batch_id), loaded_before)
        for batch_id, loaded_before in (stored[in_order.index(file)] for file in files)
    ]


REBATES = Destination(_store, checking.catch_up, writing.ALL_LOCKS)

DEALS = FileKind(
    name="deals",
    label="Clients' deals, for rebates",
    destination=REBATES,
    preview=deals.preview,
    spec=deals.DEALS,
    words_in_name="deals|reporthistory",
    shown_columns=("deal_id", "partner", "lots", "valid_us", "symbol", "action"),
    nouns={"deals": "deal", "cancellations": "cancellation", "repeats": "repeat", "not_deals": "balance row"},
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
    nouns={"changes": "change"},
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
    nouns={"changes": "change"},
    permission="manage-rebates",
)
