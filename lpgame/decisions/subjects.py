"""One interface for a game and for a table, so that selections and plans need not know which they were given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from lpgame.decisions.noise import find_noise
from lpgame.individuals.coordinated import on_rows
from lpgame.model.errors import LpgameError
from lpgame.model.game import Game
from lpgame.model.quantities import Floats, Money
from lpgame.model.results import Evaluation, Figures
from lpgame.tables.binning import Binning
from lpgame.tables.files.sources import Source
from lpgame.tables.scenario import Scenario
from lpgame.validation.cross_validation import Fold, make_folds
from lpgame.validation.figures import class_counts, cost_without_classifier, money_means
from lpgame.validation.out_of_time import Date, training_and_test
from lpgame.validation.study import FittedRows, Study, prepare


class Testbed(Protocol):
    """A game, and the way in which the strategies of its variants are measured."""

    @property
    def game(self) -> Game:
        """The game with all its attributes, at the costs as given."""

    @property
    def binnings(self) -> Mapping[str, Binning]:
        """The bins of the attributes that came from a table."""

    @property
    def has_rows(self) -> bool:
        """Whether the figures come from rows, and not from the model."""

    @property
    def training(self) -> "Testbed":
        """The testbed on which choices may be made. That is this one, unless its rows are held out."""

    def measure(self, evaluation: Evaluation, seed: int) -> Figures:
        """Return the figures of a strategy against the classifier that is retrained on it."""


@dataclass(frozen=True, eq=False)
class ModelTestbed:
    """Takes the model's own figures, for which the attributes are independent within each class."""

    game: Game
    binnings: Mapping[str, Binning] = field(default_factory=dict)
    has_rows = False

    @property
    def training(self) -> Testbed:
        return self

    def measure(self, evaluation: Evaluation, seed: int) -> Figures:
        return evaluation


@dataclass(frozen=True, eq=False)
class RowTestbed:
    """Plays strategies out on `rows`. If those are held out, `training_rows` are the ones that gave the game."""

    rows: FittedRows
    training_rows: FittedRows | None = None
    has_rows = True

    @property
    def game(self) -> Game:
        return self.rows.fit.game

    @property
    def binnings(self) -> Mapping[str, Binning]:
        return self.rows.fit.binnings

    @property
    def training(self) -> Testbed:
        return self if self.training_rows is None else RowTestbed(self.training_rows)

    def measure(self, evaluation: Evaluation, seed: int) -> Figures:
        return on_rows(evaluation, self.rows, seed)


@dataclass(frozen=True, eq=False)
class Subject:
    """The game or the table about which a decision is made.

    Attributes
    ----------
    testbed : Testbed
        Where the search measures its candidates.
    noise : mapping of str to float
        The attributes that carry no information, with their p-values.
    folds : sequence of Fold
        The folds on which the best candidates are measured again. A game has none.
    prices : mapping of str to float
        What each attribute costs to collect, where a scenario says so.
    row_counts : mapping
        What a selection's `attrs` say about the rows.
    """

    testbed: Testbed
    noise: Mapping[str, float]
    folds: Sequence[Fold] = ()
    prices: Mapping[str, Money] = field(default_factory=dict)
    row_counts: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of_study(cls, study: Study, folds: Sequence[Fold]) -> "Subject":
        return cls(
            testbed=RowTestbed(study.training),
            noise=find_noise(study.fit.game, _effective_rows(study)),
            folds=folds,
            prices={name: spec.price for name, spec in study.scenario.attributes.items()},
            row_counts={
                "rows": study.counts.totals,
                "presumed_good": dict(study.counts.presumed_good),
                "test_rows": study.test and class_counts(study.test),
                "stability": study.stability,
                "money_means": money_means(study.scenario, study.fit.game),
                "good_strategic_share": study.scenario.good_strategic_share,
                "cost_without_classifier": cost_without_classifier(study),
            },
        )


def _effective_rows(study: Study) -> Floats | None:
    """Return Kish's effective number of good and of bad rows. Whole weights count rows, and need no correction."""
    weights = study.book.weights
    if weights is None or (weights == np.round(weights)).all():
        return None
    efficiencies = [own.mean() ** 2 / (own**2).mean() for own in (weights[~study.is_bad], weights[study.is_bad])]
    return np.asarray(np.multiply(efficiencies, [study.counts.good, study.counts.bad]))


def subject_of(
    source: Game | Source,
    scenario: Scenario | None,
    *,
    folds: int,
    seed: int,
    test: Source | None = None,
    date_column: str | None = None,
    split_at: Date | None = None,
) -> Subject:
    """Return the subject for a game alone, or for a table with its scenario."""
    if isinstance(source, Game) and scenario is None:
        if any(each is not None for each in (test, date_column, split_at)):
            raise LpgameError("A game has no rows to test on. Give the table and its Scenario in its place.")
        return Subject(ModelTestbed(source), find_noise(source))
    if isinstance(source, Game) or scenario is None:
        raise LpgameError("Give either a game alone, or a table with its Scenario. Give other arguments by name.")
    split = training_and_test(source, scenario, test, date_column, split_at)
    study = prepare(split.training, split.scenario, seed, test=split.test)
    return Subject.of_study(study, make_folds(study, folds))
