"""What only a person can say about a file. All of a file's questions are asked together."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from journal.errors import Refused


class Question(NamedTuple):
    # The reading setting that answers it, such as `date_order` or `columns.price`.
    setting: str
    # It names no flag or setting, so that a page can show it beside its own field.
    problem: str
    advice: str


class Unanswered(Refused):
    def __init__(self, *questions: Question, file: str | None = None) -> None:
        self.questions = list(dict.fromkeys(questions))
        asked = [f"{question.problem}; {question.advice}" for question in self.questions]
        if len(asked) > 1:
            asked = [f"it needs {len(asked)} answers:", *(f"({n}) {text}." for n, text in enumerate(asked, 1))]
        super().__init__(" ".join([f"{file}:", *asked] if file else asked))


class Questions:
    """Collects questions, so that one does not hide the next."""

    def __init__(self, asked: Iterable[Question] = ()) -> None:
        self.asked = list(asked)

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except Unanswered as unanswered:
            self.asked += unanswered.questions

    def ask(self) -> None:
        if self.asked:
            raise Unanswered(*self.asked)
