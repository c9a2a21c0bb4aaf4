"""What a fitted model takes: proved by its feature names or its own encoders, or said by the user."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from lpgame.model.errors import LpgameError, check_choice
from lpgame.model.quantities import Integers
from lpgame.scorecards.card_levels import listed

Inputs: TypeAlias = Literal["codes", "dummies"] | Callable[[pd.DataFrame], Any]
Labels: TypeAlias = Mapping[str, Sequence[str]]

_TRACER_ROWS = 64  # random rows, enough to tell apart two columns that have the same labels
_SAY_WHAT_IT_TAKES = (
    "Say what it takes, by one of:\n"
    '  inputs="codes"                    the numbers 0, 1, ... of the levels of bin_table(table, scenario)\n'
    '  inputs="dummies"                  pd.get_dummies of those levels, in that order if they have no names\n'
    "  inputs=lambda levels: ...         your own encoding of them, such as weights of evidence or encoder.transform\n"
    "A model of raw numbers has no points by level: fit it again on bin_table(table, scenario)."
)


@dataclass(frozen=True, eq=False)
class Encoding:
    """`labels` has each attribute's levels: the table's, and then those that only the model knows."""

    labels: Labels
    encode: Callable[[pd.DataFrame], Any]

    def inputs(self, levels: Integers) -> Any:
        """What the model takes for these rows of levels."""
        return self.encode(_as_frame(self.labels, levels))


def encoding_of(model: Any, labels: Labels, occupied: Sequence[Integers], inputs: Inputs | None) -> Encoding:
    """How rows of levels become the model's inputs. `occupied` are the table's levels that some row has."""
    if inputs is None:
        return _proven(model, labels, occupied)
    names = _feature_names(model)
    if callable(inputs):
        return Encoding(labels, lambda levels: _arranged(inputs(levels), names))
    check_choice("kind of inputs", inputs if isinstance(inputs, str) else type(inputs).__name__, ("codes", "dummies"))
    if inputs == "codes":
        return Encoding(labels, lambda levels: _arranged(levels.apply(lambda column: column.cat.codes), names))
    if names:
        labels = _with_levels_of_dummies(labels, names)
        _check_dummies_differ(labels, names)
    drop_first = not names and getattr(model, "n_features_in_", None) == sum(len(own) - 1 for own in labels.values())
    return Encoding(labels, lambda levels: _arranged(pd.get_dummies(levels, drop_first=drop_first, dtype=float), names))


def wrapped(model: Any) -> Any:
    """The fitted model to which a search, a cut-off or a `FrozenEstimator` hands its inputs unchanged, if any."""
    from sklearn.frozen import FrozenEstimator  # scikit-learn is slow to import
    from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

    if isinstance(model, FrozenEstimator):
        return model.estimator
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return getattr(model, "estimator_", model.estimator)
    return getattr(model, "best_estimator_", None)


def random_rows(levels: Sequence[Integers], count: int) -> Integers:
    """Rows in which each attribute has one of its `levels`. They are the same on every call."""
    random = np.random.default_rng(0)
    return np.column_stack([random.choice(own, count) for own in levels])


def _as_frame(labels: Labels, levels: Integers) -> pd.DataFrame:
    columns = zip(labels.items(), levels.T, strict=True)
    return pd.DataFrame({name: pd.Categorical.from_codes(codes, pd.Index(own)) for (name, own), codes in columns})


def _feature_names(model: Any) -> list[str]:
    """Empty if the model was fitted on an array."""
    if (inner := wrapped(model)) is not None:
        return _feature_names(inner)
    if hasattr(model, "steps"):
        return _feature_names(_steps(model)[0])
    return [str(name) for name in getattr(model, "feature_names_in_", [])]


def _steps(pipeline: Any) -> list[Any]:
    return [step for _, step in pipeline.steps if step not in (None, "passthrough")]


def _arranged(inputs: Any, names: list[str]) -> Any:
    """The columns that the model was fitted on, in its order."""
    if not isinstance(inputs, pd.DataFrame):
        return inputs
    if not names:
        return inputs.to_numpy()
    return inputs[names] if set(names) <= set(inputs.columns) else inputs


def _dummy_names(labels: Labels) -> Counter[str]:
    return Counter(f"{name}_{label}" for name, own in labels.items() for label in own)


def _check_dummies_differ(labels: Labels, names: list[str]) -> None:
    dummies = _dummy_names(labels)
    if repeated := [name for name in names if dummies[name] > 1]:
        raise LpgameError(f"The model's input {repeated[0]!r} names a level of two attributes. Rename one of them.")


def _with_levels_of_dummies(labels: Labels, names: list[str]) -> Labels:
    """A dummy that this table lacks is a further level of the attribute whose name it starts with."""
    dummies, widened = _dummy_names(labels), {name: list(own) for name, own in labels.items()}
    for dummy in (name for name in names if name not in dummies):
        owners = [name for name in labels if dummy.startswith(f"{name}_")]
        if len(owners) != 1:
            raise LpgameError(f"The model's input {dummy!r} is not the dummy of one attribute. {_SAY_WHAT_IT_TAKES}")
        widened[owners[0]].append(dummy.removeprefix(f"{owners[0]}_"))
    return widened


def _check_not_dummies_of_codes(labels: Labels, names: list[str]) -> None:
    """With the levels 1, 2 and 3, "x_1" and "x_2" may as well be the codes 0, 1 and 2 without the first."""
    for name, own in labels.items():
        taken = [label for label in own if f"{name}_{label}" in names]
        codes = [str(code) for code in range(len(own))]
        is_usual = taken in (list(own), list(own[1:]))
        if not is_usual and set(taken) <= set(codes) and any(own[int(label)] != label for label in taken):
            raise LpgameError(
                f"The dummies of {name!r} may be named by its levels or their codes. {_SAY_WHAT_IT_TAKES}"
            )


def _proven(model: Any, labels: Labels, occupied: Sequence[Integers]) -> Encoding:
    names, dummies = _feature_names(model), _dummy_names(labels)
    if strangers := [name for name in names if (name in labels) == (name in dummies)]:
        raise LpgameError(
            f"The model takes {listed(strangers)}, which cannot be matched to one attribute or one level's dummy, "
            f"such as {next(iter(dummies))!r}. If it was fitted on other bins, give the scenario their edges. "
            f"Otherwise: {_SAY_WHAT_IT_TAKES}"
        )
    _check_dummies_differ(labels, names)
    _check_not_dummies_of_codes(labels, names)
    if not names and getattr(model, "n_features_in_", None) != len(labels):
        raise LpgameError(f"The model was fitted without the names of its inputs. {_SAY_WHAT_IT_TAKES}")

    def encode(levels: pd.DataFrame) -> Any:
        if any(name in dummies for name in names):
            as_they_are = [name for name in names if name in labels]
            levels = pd.concat([levels[as_they_are], pd.get_dummies(levels, dtype=float)], axis=1)
        return _arranged(levels, names)

    tracer = _as_frame(labels, random_rows(occupied, _TRACER_ROWS))
    widened = {name: list(own) for name, own in labels.items()}
    try:
        for name, categories in _Trace(tracer, set(dummies)).through(model, encode(tracer)):
            if not _are_levels(categories, labels[name]):
                raise LpgameError(
                    f"The model's encoder knows {name!r} as {listed(categories)}, but its levels are "
                    f"{listed(labels[name])}. If it was fitted on other bins, give the scenario their edges. "
                    f"Otherwise: {_SAY_WHAT_IT_TAKES}"
                )
            if not names and sum(_are_levels(categories, own) for own in labels.values()) > 1:
                raise LpgameError(f"The model's inputs have no names, and some have equal levels. {_SAY_WHAT_IT_TAKES}")
            widened[name] += [str(category) for category in categories if category not in widened[name]]
    except LpgameError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise LpgameError(f"The model cannot take the levels' labels: {error!s:.200}. {_SAY_WHAT_IT_TAKES}") from error
    return Encoding(widened, encode)


def _are_levels(categories: Sequence[object], labels: Sequence[str]) -> bool:
    """Either the encoder's rows or the table's may lack some levels. If both do, the levels are named otherwise."""
    if not all(isinstance(category, str) for category in categories):
        return False
    return set(categories) <= set(labels) or set(categories) >= set(labels)


@dataclass(frozen=True, eq=False)
class _Trace:
    """Follows the labels of some `rows` through a model, to see that each ends in an encoder.

    That a model takes them without an error proves nothing: a scaler reads the label "3" as a number, and an
    encoder may ignore what it does not know.
    """

    rows: pd.DataFrame
    dummies: set[str]

    def through(self, step: Any, data: Any) -> Iterator[tuple[str, list[object]]]:
        """Each attribute that reaches an encoder in `step`, with the categories that the encoder was fitted on."""
        attributes = self._attributes_in(data)
        if not any(attributes):
            return
        if (inner := wrapped(step)) is not None:
            yield from self.through(inner, data)
        elif hasattr(step, "steps"):
            *transformers, last = _steps(step)
            for transformer in transformers:
                yield from self.through(transformer, data)
                data = transformer.transform(data)
            yield from self.through(last, data)
        elif hasattr(step, "transformers_"):
            for _, transformer, columns in step.transformers_:
                if transformer not in ("drop", "passthrough"):
                    yield from self.through(transformer, _selected(data, columns))
        elif hasattr(step, "transformer_list"):
            for _, transformer in step.transformer_list:
                if transformer not in ("drop", "passthrough"):
                    yield from self.through(transformer, data)
        elif hasattr(step, "categories_"):
            for name, categories in zip(attributes, step.categories_, strict=True):
                if name is not None:
                    yield name, categories.tolist()
        elif not (hasattr(step, "transform") and self._shows_its_levels(step.transform(data))):
            raise LpgameError(
                f"The model's {type(step).__name__} takes {listed(filter(None, attributes))} with no encoder of the "
                f"levels' labels before it. {_SAY_WHAT_IT_TAKES}"
            )

    def _attributes_in(self, data: Any) -> list[str | None]:
        """For each column, the attribute whose labels it holds."""
        if hasattr(data, "toarray"):  # a sparse matrix holds only numbers
            return [None] * data.shape[1]
        by_labels = {tuple(self.rows[name]): str(name) for name in self.rows}
        found = []
        for heading, column in pd.DataFrame(data).items():
            # The heading tells apart two attributes that have one and the same level.
            is_own = heading in self.rows and tuple(column) == tuple(self.rows[heading])
            found.append(str(heading) if is_own else by_labels.get(tuple(column)))
        return found

    def _shows_its_levels(self, data: Any) -> bool:
        """Whether every column is still an attribute's labels, as after an imputer, or is a dummy by name."""
        headings = getattr(data, "columns", range(data.shape[1]))
        return all(
            name or heading in self.dummies for name, heading in zip(self._attributes_in(data), headings, strict=True)
        )


def _selected(data: Any, columns: Any) -> Any:
    """The columns that a `ColumnTransformer` hands to one of its parts."""
    from sklearn.utils import _safe_indexing  # public and documented, despite its name

    return _safe_indexing(data, columns, axis=1)
