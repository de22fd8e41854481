"""What a column's cells leave open, such as day or month first, answered alike in all its rows."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias, TypeVar

import polars as pl

_Answer = TypeVar("_Answer")
# By column, as in "presence.time", the answer to each question.
Learned: TypeAlias = dict[str, dict[str, Any]]


@dataclass
class Habits:
    """Of one column in one source.

    An answer comes from the cells at hand, else from the rest of the source, else from earlier
    sources. Once given it holds for every batch.
    """

    earlier: dict[str, Any] = field(default_factory=dict)  # is added to, for later sources
    # All of the column from its start, a part at a time. Nothing, if all of it is at hand.
    survey: Callable[[], Iterable[pl.Series]] = tuple
    fixed: dict[str, Any] = field(default_factory=dict)

    def fix(self, question: str, answer: _Answer) -> _Answer:
        """The first answer given, which says nothing about other sources."""
        return self.fixed.setdefault(question, answer)  # type: ignore[no-any-return]

    def learn(self, question: str, answer: _Answer | None) -> _Answer | None:
        """The first answer given, or for want of one that of earlier sources."""
        answer = self.fixed.get(question, self.earlier.get(question) if answer is None else answer)
        if answer is not None:
            self.fixed[question] = self.earlier[question] = answer
        return answer

    def look(self, question: str, proof: Callable[[pl.Series], _Answer | None]) -> _Answer | None:
        """The answer so far, or the first that any part of the source proves."""
        answers = [self.fixed[question]] if question in self.fixed else map(proof, self.survey())
        return next((answer for answer in answers if answer is not None), None)


class TableHabits:
    """The habits of each column of one source."""

    def __init__(self, learned: Learned | None = None) -> None:
        self._learned = {} if learned is None else learned
        self._columns: dict[str, Habits] = {}
        self.survey: Callable[[str], Iterable[pl.Series]] = lambda role: ()
        # Whether the source's first rows have passed the checks that judge a column as a whole.
        self.is_vetted = False

    def of(self, table: str, role: str) -> Habits:
        if role not in self._columns:
            earlier = self._learned.setdefault(f"{table}.{role}", {})
            self._columns[role] = Habits(earlier, partial(self._survey, role))
        return self._columns[role]

    def _survey(self, role: str) -> Iterable[pl.Series]:
        return self.survey(role)


def copied(learned: Mapping[str, Mapping[str, Any]]) -> Learned:
    return {column: dict(answers) for column, answers in learned.items() if answers}
