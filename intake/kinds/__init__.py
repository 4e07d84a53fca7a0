"""Every kind of file that can be uploaded. A new kind is one more entry here."""

from intake.kinds import rebate_files, trading
from intake.kinds.contract import FileKind

KINDS: dict[str, FileKind] = {
    kind.name: kind
    for kind in (
        trading.kind("orders", "The firm's orders", "orders"),
        trading.kind("firm", "The firm's fills", "firm|blotter|oms|ems|internal"),
        trading.kind("exchange", "The venue's fills", "exchange|venue|broker|statement|dropcopy"),
        trading.CLEARING,
        trading.POSITIONS,
        trading.FIRM_POSITIONS,
        trading.kind("clock", "Clock samples", "clock|tracking|chrony|peerstats"),
        rebate_files.DEALS,
        rebate_files.PARTNERS,
        rebate_files.PROGRAMME,
    )
}
