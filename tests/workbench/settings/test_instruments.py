import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from escalation.models import Case
from escalation.operations import changes, instruments, settling
from escalation.queries import changes as stored_changes
from journal.errors import Refused
from recon.queries import settings as stored
from tests.books import configure
from tests.recon.terms.desk import load, trade

PAGE = "/settings/instruments/"


def approve_latest(cast):
    proposal = stored_changes.proposal(stored_changes.proposal_entries(pending=True)[0].seq)
    changes.approve(cast.supervisor.actor, proposal.id)
    settling.settle()
    return proposal.content


def test_an_exception_offers_to_set_an_unknown_size_and_a_second_person_approves_it(cast):
    load(trade("A", theirs=[], symbol="CLG7", qty=300, price="70"), trade("B", symbol="NGH7"))
    case, browser = Case.objects.get(), cast.operator.client
    assert f"{PAGE}edit/?symbol=CLG7" in browser.get(f"/exceptions/{case.id}/").text
    assert "2 contracts of unknown size" in browser.get(PAGE).text

    browser.post(f"{PAGE}edit/?symbol=CL", {"multiplier": "1000", "reason": "The contract's specification"})
    settling.settle()
    assert Case.objects.get().value == 21_000
    (example,) = approve_latest(cast).preview["examples"]
    assert (example["before"], example["after"]) == ("of unknown size", "worth 21,000,000 USD")
    assert Case.objects.get().value == 21_000_000
    assert "1 contract of unknown size" in browser.get(PAGE).text


def test_a_table_is_uploaded_searched_and_left_alone_by_other_changes(cast):
    browser = cast.operator.client
    rows = b'Symbol;Multiplier;Aliases;CUSIP\nESH7;50;"EMINI MAR; ES1";\nAAPL;;;37833100\n'
    browser.post(PAGE, {"file": SimpleUploadedFile("table.csv", rows), "reason": "New list"})
    approve_latest(cast)
    found = browser.get(PAGE, {"find": "emini"}).text
    assert ("EMINI MAR; ES1" in found, "037833100" in found) == (True, False)

    reviewed = browser.post("/settings/sources/venue/?name=X", {"timezone": "Asia/Tokyo"}).context["proposal_form"]
    browser.post("/settings/changes/", {field.name: field.value() for field in reviewed} | {"reason": "Its zone"})
    assert [edit.path[0] for edit in approve_latest(cast).edits] == ["venues"]
    assert stored.in_force().instruments["AAPL"].cusip == "037833100"


def test_a_wrong_value_stays_in_its_form(cast):
    answer = cast.operator.client.post(f"{PAGE}edit/?symbol=AAPL", {"isin": "US0378331006", "reason": "Its code"})
    assert "US0378331006 is not a valid ISIN" in answer.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,5,,\nB,0,,", "line 3: the multiplier must be positive"),
        ("A,-5,,", "line 2: the multiplier must be positive"),
        ("A,fifty,,", "line 2: multiplier"),
        ("A,1,US0378331006,", "line 2: US0378331006 is not a valid ISIN"),
        ("A,1,,X\nB,1,,x", r"x is a name of both A and B \(line 2 and line 3\)"),
        ("A,1,,SAVED", r"SAVED is a name of both OLD and A \(the saved table and line 2\)"),
        ("A,1,,\nA,2,,", "line 3: line 2 says something else about A"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_loaded(db, rows, message):
    configure(instruments={"OLD": {"aliases": ["SAVED"]}})
    with pytest.raises(Refused, match=message):
        instruments.load([(io.BytesIO(f"symbol,multiplier,isin,aliases\n{rows}\n".encode()), "table.csv")], "system")
    assert list(stored.in_force().instruments) == ["OLD"]
