"""Training the ranker's networks on cases as they looked when they happened."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from footfall import progress
from footfall.kernels import Bools, Floats, Ints
from footfall.learning.chances import sigmoid
from footfall.learning.descent import QUICK, THOROUGH, Effort, softmax_by_group, train
from footfall.learning.network import Network
from footfall.learning.splits import sample
from footfall.nextplace.answers import in_slices
from footfall.nextplace.method import Lesson
from footfall.nextplace.ranker.candidates import SHORTLIST, Surroundings, surroundings
from footfall.nextplace.ranker.columns import SITUATION, SITUATION_BEGINS, column
from footfall.nextplace.ranker.everyone import Everyone, count_everyone
from footfall.nextplace.ranker.features import ELSEWHERE, Described, describe
from footfall.nextplace.steps import Queries, Steps, before, queries_for, rows_of
from footfall.tables import DAY, HOUR, SECOND

# Where periods begin, as shares of the steps. A long log has cases enough in its second half.
_PERIODS, _PERIODS_OF_A_LONG_LOG, _LONG = np.arange(8) / 8, (0.5, 0.75), 500_000
_ALWAYS_KEPT, _SHARE_KEPT = 6, 0.25  # of the candidates: the first few, and of the others
_SHORT = 20  # a list with no more is kept whole
_ENOUGH = 30  # cases, to learn how long people stay or when they leave
_MOST_FOR_THE_REST = 20_000
_AT_ONCE = 4_000


class Period(NamedTuple):
    """A case sees everyone's statistics as they were when its period began, as it will in use."""

    begins: int
    everyone: Everyone
    lists: Surroundings


class Examples(NamedTuple):
    features: Floats  # of each row, but for the situation
    situations: Floats  # of each case
    is_answer: Bools
    offset: Floats  # what is added to the network's score
    sizes: Ints  # rows of each case


def periods_of(lesson: Lesson, near: Ints) -> list[Period]:
    times = lesson.steps.time
    shares = _PERIODS if len(times) < _LONG else _PERIODS_OF_A_LONG_LOG
    starts = np.unique(np.quantile(times, shares, method="lower"))
    periods: list[Period] = []
    for start in starts.tolist():
        progress.step("Counting everyone's moves", len(periods), len(starts))
        everyone = count_everyone(before(lesson.steps, start), lesson.ground, lesson.categories)
        periods.append(Period(start, everyone, surroundings(everyone, lesson.ground, near)))
    return periods


def _cases(lesson: Lesson, periods: list[Period], is_case: Bools, most: int | None = None) -> Ints:
    rows = np.flatnonzero(is_case & (lesson.steps.time >= periods[0].begins))
    return sample(rows, min(lesson.options.max_cases, most or len(rows)))


def _described(
    lesson: Lesson,
    periods: list[Period],
    queries: Queries,
    times: Ints,
    take: Callable[[Described, Queries], Examples],
) -> Iterator[Examples]:
    numbers = np.searchsorted([period.begins for period in periods], times, "right") - 1
    done = 0
    for number, (_, everyone, lists) in enumerate(periods):
        rows = np.flatnonzero(numbers == number)

        def work(few: Queries, _: int) -> Examples:
            return take(describe(lesson.ground, everyone, lists, lesson.steps, few, SHORTLIST), few)  # noqa: B023

        for at in range(0, len(rows), _AT_ONCE):
            progress.step("Describing moves", done + at, len(times))
            yield from in_slices(work, rows_of(queries, rows[at : at + _AT_ONCE]))
        done += len(rows)


def examples_of(features: Floats, is_answer: Bools, offset: Floats, sizes: Ints) -> Examples:
    situations = features[sizes.cumsum() - 1, -len(SITUATION) :]
    return Examples(features[:, : -len(SITUATION)].copy(), situations, is_answer, offset, sizes)


def _gathered(parts: Iterator[Examples], most_rows: int) -> Examples:
    """The features are written once, into memory that is not claimed until then."""
    features, count, others = np.empty((most_rows, SITUATION_BEGINS), np.float32), 0, []
    for part in parts:
        features[count : count + len(part.features)] = part.features
        count += len(part.features)
        others.append(part[1:])
    return Examples(features[:count], *map(np.concatenate, zip(*others, strict=True)))


def answers_among(described: Described, steps: Steps, queries: Queries) -> Bools:
    is_answer = described.place == np.repeat(steps.place[queries.stop], np.diff(described.edges))
    is_answer[described.edges[1:] - 1] = ~np.logical_or.reduceat(is_answer, described.edges[:-1])
    return np.asarray(is_answer)


def choice_examples(lesson: Lesson, periods: list[Period], time_known: bool) -> Examples:
    """Unlikely candidates are thinned out, and those kept count for the rest."""
    steps = lesson.steps
    is_newcomer = np.diff(steps.visitor, prepend=-1) != 0
    rows = _cases(lesson, periods, steps.follows | is_newcomer | time_known)
    if len(rows) == 0:  # nobody has moved, so arrivals are all there is to go by
        rows = _cases(lesson, periods, ~steps.follows)

    def take(described: Described, queries: Queries) -> Examples:
        features, sizes = described.features, np.diff(described.edges)
        is_answer = answers_among(described, steps, queries)
        is_sure = (column(features, "standing") < _ALWAYS_KEPT) | (described.place == ELSEWHERE)
        is_sure |= np.repeat(sizes <= _SHORT, sizes)
        lots = np.random.default_rng(queries.stop[0]).random(len(features))
        kept = is_sure | is_answer | (lots < _SHARE_KEPT)
        offset = np.log(column(features, "prior")) - np.log(_SHARE_KEPT) * ~is_sure
        counts = np.add.reduceat(kept, described.edges[:-1], dtype=int)
        return examples_of(features[kept], is_answer[kept], offset[kept], counts)

    queries = queries_for(steps, rows, time_known)
    parts = _described(lesson, periods, queries, steps.time[rows], take)
    return _gathered(parts, len(rows) * (SHORTLIST + 1))


def learn_choice(examples: Examples, effort: Effort = THOROUGH) -> Network:
    """Softmax over each case's list, so that the scores are probabilities."""

    def slope(found: Floats, rows: Ints, begins: Ints) -> Floats:
        return softmax_by_group(found + examples.offset[rows], begins) - examples.is_answer[rows]

    return train(examples.features, examples.situations, examples.sizes, slope, effort)


def usual_dwell(features: Floats) -> Floats:
    """The log of seconds that the network for dwell starts from."""
    return np.log1p(np.where(column(features, "dwell") > 0, column(features, "dwell"), 300))


def learn_dwell(lesson: Lesson, periods: list[Period]) -> Network | None:
    """The median time at the next place."""
    steps = lesson.steps
    is_measured = steps.follows & (steps.dwell > 0)
    is_cut_off = steps.time + steps.dwell * SECOND >= steps.time.max()
    rows = _cases(lesson, periods, is_measured & ~is_cut_off, _MOST_FOR_THE_REST)
    if len(rows) < _ENOUGH:
        return None

    def take(described: Described, queries: Queries) -> Examples:
        answers = np.flatnonzero(answers_among(described, steps, queries))
        features, ones = described.features[answers], np.ones(len(answers), int)
        excess = usual_dwell(features) - np.log1p(steps.dwell[queries.stop])
        return examples_of(features, ones > 0, excess, ones)

    parts = _described(lesson, periods, queries_for(steps, rows, False), steps.time[rows], take)
    examples = _gathered(parts, len(rows))
    return train(
        examples.features,
        examples.situations,
        examples.sizes,
        lambda found, at, _: np.sign(found + examples.offset[at]),
        QUICK,
    )


def usual_leaving(features: Floats) -> Floats:
    """The log-odds that the network for leaving starts from."""
    chance = np.where(column(features, "here_closes") > 0, column(features, "here_closes"), 0.5)
    return np.asarray(np.log(chance) - np.log1p(-chance))


def learn_leaving(lesson: Lesson, periods: list[Period]) -> Network | None:
    """Whether a step is its visit's last. Near the log's end, that is not known."""
    steps = lesson.steps
    reach = DAY if lesson.ground.may_repeat else steps.dwell * SECOND + HOUR
    rows = _cases(lesson, periods, steps.time + reach < steps.time.max(), _MOST_FOR_THE_REST)
    if len(rows) < _ENOUGH:
        return None
    goes_on = np.append(steps.follows, False)

    def take(described: Described, queries: Queries) -> Examples:
        features = described.features[described.edges[1:] - 1]
        leaves, ones = ~goes_on[queries.stop], np.ones(len(features), int)
        return examples_of(features, leaves, usual_leaving(features), ones)

    parts = _described(lesson, periods, on_arrival(steps, rows), steps.time[rows], take)
    examples = _gathered(parts, len(rows))

    def slope(found: Floats, rows: Ints, _: Ints) -> Floats:
        chance = sigmoid(found + examples.offset[rows])
        return np.asarray(chance - examples.is_answer[rows])

    return train(examples.features[:, :0], examples.situations, examples.sizes, slope, QUICK)


def on_arrival(steps: Steps, rows: Ints) -> Queries:
    """Ask what follows each of these steps, as it begins."""
    queries = queries_for(steps, rows, False)
    return rows_of(queries._replace(stop=rows + 1, follows=rows >= 0), slice(None))
