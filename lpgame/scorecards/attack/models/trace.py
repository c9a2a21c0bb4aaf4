"""Looks inside scikit-learn's pipelines and wrappers, and follows rows through them to prove what a model takes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lpgame.model.errors import LpgameError
from lpgame.scorecards.cards.labels import listed

AS_FUNCTION = "Any model can be given as a function of raw rows: lambda rows: model.predict_proba(rows)[:, 1]."
SAY_WHAT_IT_TAKES = (
    "Say what it takes, by one of:\n"
    '  inputs="codes"                    the numbers 0, 1, ... of the levels of bin_table(table, scenario)\n'
    '  inputs="dummies"                  pd.get_dummies of those levels, in that order if they have no names\n'
    "  inputs=lambda levels: ...         your own encoding of them, such as weights of evidence or encoder.transform\n"
    '  inputs="raw"                      the table\'s own columns, by their names\n'
    "For points by level, fit it again on bin_table(table, scenario).\n" + AS_FUNCTION
)


@dataclass(frozen=True, eq=False)
class Trace:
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
        inner = wrapped(step)
        if inner is not None:
            yield from self.through(inner, data)
        elif hasattr(step, "steps"):
            *transformers, last = steps(step)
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
                f"levels' labels before it. {SAY_WHAT_IT_TAKES}"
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


def wrapped(model: Any) -> Any:
    """The fitted model to which a search, a cut-off or a `FrozenEstimator` hands its inputs unchanged, if any."""
    from sklearn.frozen import FrozenEstimator  # scikit-learn is slow to import
    from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

    if isinstance(model, FrozenEstimator):
        return model.estimator
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return getattr(model, "estimator_", model.estimator)
    return getattr(model, "best_estimator_", None)


def layers(model: Any) -> list[Any]:
    """The model and each that it hands its verdict to, such as a pipeline's last step, from the outside in."""
    inner = wrapped(model)
    if inner is None and hasattr(model, "steps"):
        inner = model.steps[-1][1]
    return [model] if inner is None else [model, *layers(inner)]


def feature_names(model: Any, known: Iterable[object] = ()) -> list[str]:
    """The names of the model's inputs. There are none if it was fitted on an array.

    LightGBM stores "net income" as "net_income". Such a name is given as it is among the `known` ones.
    """
    names = [str(name) for name in getattr(_first_step(model), "feature_names_in_", [])]
    if not renames_inputs(model):
        return names
    if names == [f"Column_{at}" for at in range(len(names))]:  # before 4.7, it made these up for an array
        return []
    originals: dict[str, set[str]] = {}
    for each in map(str, known):
        originals.setdefault(each.replace(" ", "_"), set()).add(each)
    for name in names:
        if len(originals.get(name, ())) > 1:
            raise LpgameError(f"LightGBM's input {name!r} may be any of {listed(sorted(originals[name]))}. Rename one.")
    return [min(originals.get(name, {name})) for name in names]


def renames_inputs(model: Any) -> bool:
    """Whether the inputs go straight to LightGBM, which turns the spaces in their names into underscores."""
    return hasattr(_first_step(model), "feature_name_")


def _first_step(model: Any) -> Any:
    inner = wrapped(model)
    if inner is None and hasattr(model, "steps"):
        inner = steps(model)[0]
    return model if inner is None else _first_step(inner)


def margin_of(model: Any) -> Callable[[Any], Any] | None:
    """If the model ends in XGBoost, a function for the log-odds of its second class.

    Its chances have 32 bits, so those near 1 have lost the digits that the log-odds need.
    """
    inner = wrapped(model)
    if inner is not None:
        return margin_of(inner)
    if hasattr(model, "steps"):
        last = margin_of(model.steps[-1][1])
        if last is None or len(model.steps) == 1:
            return last
        return lambda inputs: last(model[:-1].transform(inputs))
    if hasattr(model, "get_booster") and model.objective == "binary:logistic":
        return lambda inputs: model.predict(inputs, output_margin=True)
    return None


def steps(pipeline: Any) -> list[Any]:
    """The steps of a pipeline that do something."""
    return [step for _, step in pipeline.steps if step not in (None, "passthrough")]
