import io
from datetime import timedelta

import pytest
from django.utils import timezone

from journal.errors import Refused
from rebates.domain.files.programmes import read_programme
from rebates.models import Hold, ProgrammeVersion
from rebates.operations import checking
from rebates.queries import partners
from tests.rebates.desk import DAY, STANDARD_TOML, agree, amounts, deal, exported, partner, programme, send

HIGHER = [("0", "6"), ("100", "8")]


def credited():
    return {line["deal_id"]: (line["partner"], line["programme"], line["rate"]) for line in exported()}


def test_the_direct_partners_programme_applies_and_volume_is_counted_for_each_programme(db):
    agree(
        [programme(), programme(HIGHER, name="network", attribute_to="master")],
        [partner("top"), partner("middle", "network", master="top"), partner("leaf", "network", master="middle")],
    )
    send(deal("A", 100, 0, "leaf"), deal("B", 1, 1, "middle"), deal("C", 1, 2, "top"))
    assert credited() == {"A": ("top", "network", "6"), "B": ("top", "network", "8"), "C": ("top", "standard", "5")}


def test_new_rates_apply_from_their_date_and_the_periods_volume_carries_on(standard):
    send(deal("before", 100))
    agree([programme(HIGHER, effective_from="2026-03-10")])
    send(deal("after", 1, 10 * DAY), deal("late", 1, DAY))
    assert amounts() == {"before": "500", "late": "7", "after": "8"}


def test_a_new_master_is_credited_from_the_date_in_the_programmes_zone(db):
    agree(
        [programme(attribute_to="master", timezone="Asia/Tokyo")],
        [partner("old"), partner("new"), partner(master="old")],
    )
    send(deal("A", 1, time="2026-03-09T14:59:59Z"))
    agree(partners=[partner(master="new", effective_from="2026-03-10")])
    send(deal("B", 1, time="2026-03-09T15:00:00Z"))
    assert {deal_id: line[0] for deal_id, line in credited().items()} == {"A": "old", "B": "new"}


def test_a_change_that_would_rewrite_an_accrued_deal_is_refused_without_a_reason(standard):
    send(deal("A", 1))
    with pytest.raises(Refused, match="would rewrite deal A of 2026-03-02T10:00"):
        agree([programme(HIGHER, effective_from="2026-03-01")])
    agree([programme(name="other")])
    with pytest.raises(Refused, match="would rewrite deal A"):
        agree(partners=[partner(programme="other", effective_from="2026-03-01")])
    assert (amounts(), ProgrammeVersion.objects.count()) == ({"A": "5"}, 2)


def test_an_undated_change_starts_now_and_leaves_a_scheduled_one_standing(standard):
    now = timezone.now()
    send(deal("A", 1))
    agree([programme([("0", "9")], effective_from=(now + timedelta(days=10)).isoformat())])
    agree([programme(HIGHER)])
    times = {"late": now - timedelta(hours=1), "soon": now + timedelta(days=1), "later": now + timedelta(days=11)}
    send(*(deal(name, 1, time=time.isoformat()) for name, time in times.items()))
    assert amounts() == {"A": "5", "late": "5", "soon": "6", "later": "9"}


@pytest.mark.parametrize("move", [{"effective_from": "2026-03-16"}, {}])
def test_an_old_list_with_one_more_partner_does_not_undo_a_move(db, move):
    first = [partner("old"), partner("new"), partner(master="old")]
    agree([programme(attribute_to="master")], first)
    agree(partners=[partner(master="new", **move)])
    [receipt] = agree(partners=[*first, partner("south")])
    assert [change.name for change in receipt.changes] == ["south"]
    assert "north stays as it is" in receipt.warnings[0]
    send(deal("A", 1, time=(timezone.now() + timedelta(hours=1)).isoformat()))
    assert credited()["A"][0] == "new"


def test_a_list_with_no_master_column_removes_no_master_but_an_empty_cell_does(db):
    agree([programme(), programme(name="other")], [partner("top"), partner(master="top")])
    assert agree(partners=[partner(), partner("top")])[0].changes == []
    agree(partners=[partner(programme="other")])
    assert (partners.named("north").terms.programme, partners.named("north").terms.master) == ("other", "top")
    agree(partners=[partner(programme="other", master="")])
    assert partners.named("north").terms.master is None


def test_a_receipt_flags_an_unknown_programme_an_unknown_master_and_a_loop(standard):
    rows = [partner("a", "gold"), partner("b", master="nobody"), partner("c", master="d"), partner("d", master="c")]
    assert agree(partners=rows)[0].warnings == [
        "a is on gold, but there is no such programme.",
        "b's master is nobody, but there is no such partner.",
        "The masters of c form a loop: c → d → c.",
        "The masters of d form a loop: d → c → d.",
    ]


def test_loading_old_terms_again_does_not_bring_them_back(standard):
    agree([programme(HIGHER, effective_from="2026-03-01"), programme(HIGHER, name="other")])
    moved = [partner(), partner(programme="other", effective_from="2026-04-01")]
    agree(partners=moved)
    receipts = agree([programme()], [*moved, partner("south")])
    assert [[change.name for change in receipt.changes] for receipt in receipts] == [[], ["south"]]


@pytest.mark.parametrize("change", [{"currency": "EUR"}, {"period": "quarter"}, {"timezone": "Asia/Tokyo"}])
def test_what_a_period_means_cannot_change(standard, change):
    with pytest.raises(Refused, match="cannot change"):
        agree([programme(effective_from="2026-04-01", **change)])


@pytest.mark.parametrize(
    ("listed", "cause", "mended"),
    [
        ([partner("south")], "unknown-partner", {"partners": [partner()]}),
        ([partner(master="top")], "unknown-partner", {"partners": [partner("top")]}),
        ([partner(programme="gold")], "unknown-programme", {"programmes": [programme(name="gold")]}),
        (
            [partner(master="top"), partner("top", master="north")],
            "master-loop",
            {"partners": [partner("top", master="")]},
        ),
        ([partner(master="north")], "master-loop", {"partners": [partner(master="")]}),
        ([partner(programme="standrad")], "unknown-programme", {"partners": [partner()]}),
    ],
)
def test_a_deal_is_held_until_its_terms_are_mended(db, listed, cause, mended):
    agree([programme(attribute_to="master")], listed)
    send(deal("A", 2))
    assert (amounts(), Hold.objects.get().cause) == ({}, cause)
    agree(**mended)
    checking.catch_up()
    assert (amounts(), Hold.objects.count()) == ({"A": "10"}, 0)


def test_rows_that_disagree_about_a_partner_are_quarantined_and_the_rest_go_on(db):
    rows = [partner(), partner(master="south"), partner("south"), partner("west", effective_from="soon")]
    _, receipt = agree([programme()], rows)
    assert [change.name for change in receipt.changes] == ["south"]
    assert [row["line"] for row in receipt.quarantined] == [2, 3, 5]


@pytest.mark.parametrize(
    ("written", "instead", "reason"),
    [
        ('from_lots = "0"', 'from_lots = "1"', "must start from 0"),
        ('from_lots = "100"', 'from_lots = "0"', "above the one before"),
        ('"7"', '"-7"', "zero or more"),
        ('"7"', "nan", "zero or more"),
        ('"7"', '"seven"', "per_lot"),
        ('"UTC"', '"Mars/Olympus"', "not a time zone"),
        ('"UTC"', '"Europe"', "not a time zone"),
        ('"month"', '"week"', "period"),
        ("attribute_to", "atribute_to", "unknown field `atribute_to`"),
        ("name =", "effective_from = 5\nname =", "not a date"),
        ("name =", "name", "not TOML"),
    ],
)
def test_a_wrong_programme_is_refused_with_its_reason(written, instead, reason):
    with pytest.raises(Refused, match=f"^p.toml: .*{reason}"):
        read_programme(io.BytesIO(STANDARD_TOML.replace(written, instead).encode()), "p.toml")


def test_a_rate_written_as_a_number_is_exact():
    written = STANDARD_TOML.replace('"7"', "0.100000000000000001").encode("utf-8-sig")
    assert str(read_programme(io.BytesIO(written), "p.toml").programme.tiers[1].per_lot) == "0.100000000000000001"
