import pytest

from journal.errors import Refused
from readers.answers import applied, form_of
from readers.options import ReadOptions


def test_answers_add_to_the_saved_settings_of_the_files_that_they_are_for():
    saved = ReadOptions(columns={"qty": "Shares"})
    answers = ["dates_only=true", "firm.columns.price=Px", "words.side.K=buy", "skip.Tr. Type=Fee", "skip.Tr. Type=Tax"]
    shared = {"dates_only": True, "words": {"side": {"K": "buy"}}, "skip": {"Tr. Type": ["Fee", "Tax"]}}
    assert applied(saved, "firm", answers) == ReadOptions(columns={"qty": "Shares", "price": "Px"}, **shared)
    assert applied(saved, "exchange", answers) == ReadOptions(columns={"qty": "Shares"}, **shared)


@pytest.mark.parametrize("answer", ["date_order", "date_order=dym", "colour=red", "columns=Px", "firm.words.side=buy"])
def test_an_answer_that_means_nothing_is_refused(answer):
    with pytest.raises(Refused):
        applied(ReadOptions(), "exchange", [answer])


def test_a_question_shows_the_form_of_its_answer():
    shown = [form_of(setting) for setting in ("dates_only", "columns", "columns.price")]
    assert shown == ["dates_only=true", "columns.NAME=VALUE", "columns.price=VALUE"]
