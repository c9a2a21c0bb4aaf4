"""Which rows fit a rule, which choose among rules, and which measure them.

| The user gives | Choose            | Measure           |
|----------------|-------------------|-------------------|
| Folds          | The held-out rows | The held-out rows |
| A test table   | The training rows | The test rows     |
| Neither        | The training rows | The training rows |

The rows of each class are dealt out in turn to k folds. Each fold is held out once, while the bins, the game and the
rules are fitted to the others.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lpgame.evidence.out_of_time import Date, population_stability, split_by_date
from lpgame.individuals.outcome import Outcome
from lpgame.individuals.rule import Rule
from lpgame.individuals.scores import takes_raw_rows
from lpgame.model.errors import LpgameError, check_whole_number
from lpgame.model.quantities import Booleans, Integers, Money
from lpgame.tables.applicants import Applicants, applicants_in, checked_scenario, read_applicants, sample_by_class
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.sources import Source, read_with_origin
from lpgame.tables.scenario import Scenario

# Where figures come from, in the words of the public field `basis`.
MODEL = "model"
TRAINING = "training rows"
HELD_OUT = "held-out rows"
TEST = "test rows"
ALL_ROWS = "all rows"  # for a user's own rule, which no fold has fitted

_TEST_PARTS = 20  # enough for Student's quantile to be near the normal one


@dataclass(frozen=True, eq=False)
class Fold:
    """Rows to fit to, and rows to measure on. Both are seen on the bins of the former."""

    training: Applicants
    held_out: Applicants


@dataclass(frozen=True, eq=False)
class Split:
    """A table with its folds, with its test rows, or with neither.

    Attributes
    ----------
    everyone : Applicants
        The training table's rows, in its order. Of very many good rows, these are a sample.
    whole : Fold
        All training rows on both sides, shuffled. Of a very large class, these are a sample.
    choosing, measuring : tuple of Fold
        The folds whose held-out rows may choose a winner, and those whose figures are reported.
    basis : str
        What the rows that measure are called.
    seed : int
        The seed of the shuffle.
    """

    everyone: Applicants
    whole: Fold
    choosing: tuple[Fold, ...]
    measuring: tuple[Fold, ...]
    basis: str
    seed: int

    @classmethod
    def read(
        cls,
        table: Source,
        scenario: Scenario,
        *,
        folds: int = 0,
        seed: int = 0,
        test: Source | None = None,
        date_column: str | None = None,
        split_at: Date | None = None,
        score: object = None,
    ) -> "Split":
        """Read a table, and split it as the user asks. Later rows take the place of the folds.

        Each fold needs a row of each class, so a rare class lowers their number. With fewer than two, there are none.
        The table's cells are kept only for a user's `score`, which may read them in its own way.
        """
        if check_whole_number("folds", folds, 0) == 1:
            raise LpgameError("folds is 1, which leaves nothing to train on. Give 2 or more, or 0 for none.")
        checked_scenario(scenario)
        every_column, later = takes_raw_rows(score, scenario), None
        if date_column is None and split_at is None:
            applicants = read_applicants(table, scenario, every_column=every_column)
        elif test is not None:
            raise LpgameError("Give either a test table, or a date column and a date to split at, but not both.")
        elif date_column is None or split_at is None:
            raise LpgameError("A split by date needs both the date column and the date to split at.")
        else:
            earlier, later, scenario = split_by_date(table, scenario, date_column, split_at, every_column=every_column)
            applicants = applicants_in(earlier, scenario)

        random = np.random.default_rng(check_whole_number("seed", seed, 0))
        everyone, training = _drawn(applicants, random, keep_table=score is not None)
        del applicants
        pa.default_memory_pool().release_unused()  # or the memory of a large table stays taken
        whole = Fold(training, training)
        with naming_the_test_table():
            if test is not None:
                wanted = Wanted(scenario.label, scenario.columns)
                later = read_with_origin(test, wanted, scenario, every_column=every_column)
            if later is not None:
                tested = _fold(training, applicants_in(later, scenario, training))
                return cls(everyone, whole, (whole,), (tested,), TEST, seed)
        dealt = _dealt(training, min(folds, *training.class_counts.values()))
        return cls(everyone, whole, dealt or (whole,), dealt or (whole,), HELD_OUT if dealt else TRAINING, seed)

    @property
    def training(self) -> Applicants:
        """The rows to which the final rules are fitted, with the bins and the game of the whole training table."""
        return self.whole.training

    @property
    def held_out(self) -> tuple[Fold, ...]:
        """The folds that measure on rows which nothing was fitted to. There may be none."""
        return () if self.basis == TRAINING else self.measuring

    @property
    def is_refitted(self) -> bool:
        """Whether each fold has bins and rules of its own."""
        return self.basis == HELD_OUT

    @property
    def _test(self) -> Applicants | None:
        return self.measuring[0].held_out if self.basis == TEST else None

    @property
    def own_rule_rows(self) -> Applicants:
        """The rows on which a user's own rule is reported. It was fitted to no fold, so it needs none."""
        return self._test or self.everyone

    @property
    def own_rule_basis(self) -> str:
        """What those rows are called."""
        return ALL_ROWS if self._test is None else TEST

    def check_rule(self, rule: Rule) -> None:
        """Let a rule that was made on the training rows meet any test rows, so that it fails early if it must."""
        if self._test is not None:
            with naming_the_test_table():
                rule.decide(self._test)

    @property
    def test_rows(self) -> dict[str, int] | None:
        """The number of good and of bad test rows, if there are any."""
        return None if self._test is None else self._test.class_counts

    @property
    def stability(self) -> dict[str, float] | None:
        """Each attribute's population stability index between the training rows and the test rows, if there are any."""
        training, test = self.training, self._test
        if test is None:
            return None
        weights = training.restoring_weights
        return {
            name: population_stability(training.levels(bins), weights, test.levels(bins), test.book.weights)
            for name, bins in training.bins.items()
        }

    @property
    def costs_of_treating_alike(self) -> tuple[Money, Money]:
        """What passing everyone and blocking everyone cost, with the money of the test rows if there are any."""
        stakes, test = self.training.stakes, self._test
        if test is None:
            return stakes.miss_weight, stakes.false_alarm_weight
        bad, good = [test.book.take(rows).mean_loss(np.ones(rows.sum())) for rows in (test.is_bad, ~test.is_bad)]
        return stakes.miss_weight * bad, stakes.false_alarm_weight * good

    @property
    def cost_without_classifier(self) -> Money:
        """The one of those two costs that the training rows favour."""
        passing, blocking = self.costs_of_treating_alike
        return passing if self.training.stakes.approves_without_classifier else blocking

    def sample_costs(self, outcomes: Sequence[Outcome]) -> list[Money]:
        """A rule's attacked costs whose spread shows the noise: in each fold, or on random parts of the test rows."""
        if self._test is None:
            return [each.attacked_cost for each in outcomes]
        (outcome,) = outcomes
        count = min(_TEST_PARTS, *self._test.class_counts.values())
        shuffled = np.random.default_rng(self.seed).permutation(len(self._test))
        by_class = shuffled[np.argsort(self._test.is_bad[shuffled], kind="stable")]
        return [outcome.take(by_class[part::count]).attacked_cost for part in range(count)]


@contextmanager
def naming_the_test_table() -> Iterator[None]:
    """Make errors say that they are about the test table."""
    try:
        yield
    except LpgameError as error:
        raise LpgameError(f"In the test table: {error}") from error.__cause__


def _drawn(applicants: Applicants, random: np.random.Generator, *, keep_table: bool) -> tuple[Applicants, Applicants]:
    """`everyone`, and the shuffled training rows."""
    sample = sample_by_class(applicants.is_bad, random)
    is_kept = applicants.is_bad.copy()
    is_kept[sample] = True
    kept = np.flatnonzero(is_kept)
    everyone = applicants.sample(kept) if keep_table else applicants.sample(kept).without_table()
    drawn = everyone.take(kept.searchsorted(sample))
    return everyone, drawn.take(_shuffled_order(drawn, random)).standing_for(everyone)


def _shuffled_order(applicants: Applicants, random: np.random.Generator) -> Integers:
    """A random order of the rows. They are sorted first, so that the table's order has no say in the folds."""
    book = applicants.book
    amounts = (book.weights, book.loss_factors, book.profit_factors)
    sort_keys: list[NDArray[Any]] = [each for each in amounts if each is not None]
    for name in sorted(applicants.scenario.attributes):
        sort_keys += [applicants.column(name).numbers, applicants.column(name).codes]
    sorted_order = np.lexsort([*sort_keys, applicants.is_bad])
    return sorted_order[random.permutation(len(applicants))]


def _dealt(training: Applicants, count: int) -> tuple[Fold, ...]:
    if count < 2:
        return ()
    place_in_class = np.where(training.is_bad, training.is_bad.cumsum(), (~training.is_bad).cumsum())
    held_out: list[Booleans] = [place_in_class % count == fold for fold in range(count)]
    return tuple(_fold(training.take(~rows), training.take(rows)) for rows in held_out)


def _fold(training: Applicants, held_out: Applicants) -> Fold:
    """A fold with its bins fitted and its rows read, so that no worker has to do that again."""
    for bins in training.bins.values():
        training.levels(bins)
        held_out.levels(bins)
    return Fold(training, held_out)
