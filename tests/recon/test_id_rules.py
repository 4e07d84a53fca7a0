import polars as pl
import pytest

from journal.errors import Refused
from recon.domain.settings import IdRule, check_id_rules


@pytest.mark.parametrize("pattern", ["", "x*", "()"])
def test_a_rule_that_matches_between_characters_is_refused(pattern):
    with pytest.raises(Refused, match="between characters"):
        check_id_rules([IdRule(pattern=pattern, replacement="x" * 200)])


def test_a_rule_may_add_a_prefix():
    rule = IdRule(pattern="^", replacement="GW-")
    check_id_rules([rule])
    assert pl.select(rule.applied(pl.lit("7"))).item() == "GW-7"


def test_no_run_of_rules_makes_an_id_grow_without_end():
    ids = pl.lit("Z")
    for _ in range(4):
        ids = IdRule(pattern="Z", replacement="Z" * 200).applied(ids)
    assert len(pl.select(ids).item()) == 200
