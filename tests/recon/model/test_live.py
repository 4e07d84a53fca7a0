"""Inside grace, what would be an exception waits, and all else is as it will be."""

from collections import Counter, defaultdict
from random import Random

import pytest

from escalation.models import Case
from escalation.operations import settling
from tests import books
from tests.recon.model.books import Outcome, in_batches
from tests.recon.model.tangles import tangle


@pytest.mark.django_db
def test_inside_grace_every_fill_is_matched_waiting_void_or_a_duplicate(seed):
    books.configure(sources=[{"side": side, "live_allowance_s": 3600} for side in ("trading-system", "exchange")])
    tangles = [tangle(seed * 10_000 + number) for number in range(60)]
    for batch in in_batches(tangles, Random(seed), 8):
        by_kind = defaultdict(list)
        for kind, row in batch:
            by_kind[kind].append(row)
        books.store(live=True, **by_kind)
        settling.settle()
    assert not Case.objects.exclude(kind="over-fill").exists()

    fills, seen = books.exported("fills"), Counter()
    for each in tangles:
        for fill, line in Outcome(each, [line for line in fills if line["venue"] == each.venue]).exported.items():
            seen[fill.standing if fill.standing != "orphan" else "live", line["state"]] += 1
    assert set(seen) - {("void", "void"), ("duplicate", "duplicate")} == {("live", "matched"), ("live", "waiting")}
