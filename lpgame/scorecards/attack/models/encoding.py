"""What a fitted model takes: proved by its feature names or its own encoders, or said by the user."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError, check_choice
from lpgame.model.quantities import Integers
from lpgame.scorecards.attack.models.trace import SAY_WHAT_IT_TAKES, Trace, feature_names, renames_inputs
from lpgame.scorecards.cards.labels import listed

Inputs: TypeAlias = Literal["codes", "dummies", "raw"] | Callable[[pd.DataFrame], Any]  # what a model takes
Labels: TypeAlias = Mapping[str, Sequence[str]]

_TRACER_ROWS = 64  # random rows, enough to tell apart two columns that have the same labels


@dataclass(frozen=True, eq=False)
class Encoding:
    """Turns rows of levels into a model's inputs.

    `labels` has each attribute's levels: the table's, and then those that only the model knows.
    """

    labels: Labels
    encode: Callable[[pd.DataFrame], Any]

    def inputs(self, levels: Integers) -> Any:
        """What the model takes for these rows of levels."""
        return self.encode(_as_frame(self.labels, levels))


def encoding_of(model: Any, labels: Labels, occupied: Sequence[Integers], inputs: Inputs | None) -> Encoding:
    """How rows of levels become the model's inputs. `occupied` are the table's levels that some row has."""
    if inputs is None:
        return _proven(model, labels, occupied)
    if callable(inputs):
        return Encoding(labels, lambda levels: _arranged(inputs(levels), model))
    kind = inputs if isinstance(inputs, str) else type(inputs).__name__
    check_choice("kind of inputs", kind, ("codes", "dummies", "raw"))
    if inputs == "codes":
        return Encoding(labels, lambda levels: _arranged(levels.apply(lambda column: column.cat.codes), model))
    return _dummy_encoding(model, labels)


def _dummy_encoding(model: Any, labels: Labels) -> Encoding:
    """Dummies by their names or, without names, all of them or all but each attribute's first."""
    dummies = _dummy_names(labels)
    names = feature_names(model, dummies)
    if renames_inputs(model) and (absent := [name for name in names if name not in dummies]):
        _check_not_renamed(labels, absent)
    if names:
        labels = _with_levels_of_dummies(labels, names)
        _check_dummies_differ(labels, names)
    count_without_first = sum(len(own) - 1 for own in labels.values())
    drop_first = not names and getattr(model, "n_features_in_", None) == count_without_first
    return Encoding(labels, lambda levels: _arranged(pd.get_dummies(levels, drop_first=drop_first, dtype=float), model))


def random_rows(levels: Sequence[Integers], count: int) -> Integers:
    """Rows in which each attribute has one of its `levels`. They are the same on every call."""
    random = np.random.default_rng(0)
    return np.column_stack([random.choice(own, count) for own in levels])


def _as_frame(labels: Labels, levels: Integers) -> pd.DataFrame:
    """Rows of levels in the form that `bin_table` gives."""
    columns = zip(labels.items(), levels.T, strict=True)
    return pd.DataFrame({name: pd.Categorical.from_codes(codes, pd.Index(own)) for (name, own), codes in columns})


def _arranged(inputs: Any, model: Any) -> Any:
    """The columns that the model was fitted on, in its order."""
    if not isinstance(inputs, pd.DataFrame):
        return inputs
    names = feature_names(model, inputs.columns)
    if not names:
        return inputs.to_numpy()
    return inputs[names] if set(names) <= set(inputs.columns) else inputs


def _dummy_names(labels: Labels) -> Counter[str]:
    """How many levels `pd.get_dummies` would give each name to."""
    return Counter(f"{name}_{label}" for name, own in labels.items() for label in own)


def _check_dummies_differ(labels: Labels, names: list[str]) -> None:
    dummies = _dummy_names(labels)
    if repeated := [name for name in names if dummies[name] > 1]:
        raise LpgameError(f"The model's input {repeated[0]!r} names a level of two attributes. Rename one of them.")


def _check_not_renamed(labels: Labels, absent: list[str]) -> None:
    """Refuse LightGBM's dummy of a level that the table lacks, if that level's name may have had spaces."""
    for dummy in absent:
        if all("_" in dummy.removeprefix(f"{name}_") for name in labels):
            raise LpgameError(
                f"LightGBM's input {dummy!r} is the dummy of no level of the table, and it hides which of its "
                f"underscores were spaces. {SAY_WHAT_IT_TAKES}"
            )


def _with_levels_of_dummies(labels: Labels, names: list[str]) -> Labels:
    """The labels, and a further level for each dummy that the table lacks, in the attribute that starts its name."""
    dummies = _dummy_names(labels)
    widened = {name: list(own) for name, own in labels.items()}
    for dummy in (name for name in names if name not in dummies):
        owners = [name for name in labels if dummy.startswith(f"{name}_")]
        if len(owners) != 1:
            raise LpgameError(f"The model's input {dummy!r} is not the dummy of one attribute. {SAY_WHAT_IT_TAKES}")
        widened[owners[0]].append(dummy.removeprefix(f"{owners[0]}_"))
    return widened


def _check_not_dummies_of_codes(labels: Labels, names: list[str]) -> None:
    """Refuse dummies that could be named by codes.

    With the levels 1, 2 and 3, "x_1" and "x_2" may as well be the codes 0, 1 and 2 without the first.
    """
    for name, own in labels.items():
        taken = [label for label in own if f"{name}_{label}" in names]
        codes = [str(code) for code in range(len(own))]
        is_usual = taken in (list(own), list(own[1:]))
        if not is_usual and set(taken) <= set(codes) and any(own[int(label)] != label for label in taken):
            raise LpgameError(f"The dummies of {name!r} may be named by its levels or their codes. {SAY_WHAT_IT_TAKES}")


def _proven(model: Any, labels: Labels, occupied: Sequence[Integers]) -> Encoding:
    """The encoding that the model's feature names and encoders prove."""
    dummies = _dummy_names(labels)
    names = feature_names(model, [*labels, *dummies])
    if strangers := [name for name in names if (name in labels) == (name in dummies)]:
        raise LpgameError(
            f"The model takes {listed(strangers)}, which cannot be matched to one attribute or one level's dummy, "
            f"such as {next(iter(dummies))!r}. If it was fitted on other bins, give the scenario their edges. "
            f"Otherwise: {SAY_WHAT_IT_TAKES}"
        )
    _check_dummies_differ(labels, names)
    _check_not_dummies_of_codes(labels, names)
    if not names and getattr(model, "n_features_in_", None) != len(labels):
        raise LpgameError(f"The model was fitted without the names of its inputs. {SAY_WHAT_IT_TAKES}")

    def encode(levels: pd.DataFrame) -> Any:
        if any(name in dummies for name in names):
            as_they_are = [name for name in names if name in labels]
            levels = pd.concat([levels[as_they_are], pd.get_dummies(levels, dtype=float)], axis=1)
        return _arranged(levels, model)

    tracer = _as_frame(labels, random_rows(occupied, _TRACER_ROWS))
    return Encoding(_with_levels_of_encoders(model, labels, tracer, encode), encode)


def _with_levels_of_encoders(
    model: Any, labels: Labels, tracer: pd.DataFrame, encode: Callable[[pd.DataFrame], Any]
) -> Labels:
    """The labels, and the further ones that the model's encoders know. Each encoder must know the table's levels."""
    names = feature_names(model)
    trace = Trace(tracer, set(_dummy_names(labels)))
    widened = {name: list(own) for name, own in labels.items()}
    try:
        for name, categories in trace.through(model, encode(tracer)):
            if not _are_levels(categories, labels[name]):
                raise LpgameError(
                    f"The model's encoder knows {name!r} as {listed(categories)}, but its levels are "
                    f"{listed(labels[name])}. If it was fitted on other bins, give the scenario their edges. "
                    f"Otherwise: {SAY_WHAT_IT_TAKES}"
                )
            if not names and sum(_are_levels(categories, own) for own in labels.values()) > 1:
                raise LpgameError(f"The model's inputs have no names, and some have equal levels. {SAY_WHAT_IT_TAKES}")
            widened[name] += [str(category) for category in categories if category not in widened[name]]
    except LpgameError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise LpgameError(f"The model cannot take the levels' labels: {error!s:.200}. {SAY_WHAT_IT_TAKES}") from error
    return widened


def _are_levels(categories: Sequence[object], labels: Sequence[str]) -> bool:
    """Whether an encoder's categories are these levels.

    Either the encoder's rows or the table's may lack some levels. If both do, the levels are named otherwise.
    """
    if not all(isinstance(category, str) for category in categories):
        return False
    return set(categories) <= set(labels) or set(categories) >= set(labels)
