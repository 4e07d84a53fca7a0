from typing import Any

import msgspec

from recon.domain.findings import Finding


def facts(finding: Finding) -> dict[str, Any]:
    firm = [fill for fill in finding.fills if fill.firm]
    exchange = [fill for fill in finding.fills if not fill.firm]
    return {
        **msgspec.structs.asdict(finding.worth),
        "book_id": finding.book_id,
        "client_order_id": finding.client_order_id,
        "causes": finding.causes,
        "firm_fill_ids": [fill.id for fill in firm],
        "exchange_fill_ids": [fill.id for fill in exchange],
        "firm_exec_ids": [fill.exec_id for fill in firm if fill.exec_id],
        "exchange_exec_ids": [fill.exec_id for fill in exchange if fill.exec_id],
        "first_us": finding.fills[0].valid_us,
        "last_us": finding.fills[-1].valid_us,
    }
