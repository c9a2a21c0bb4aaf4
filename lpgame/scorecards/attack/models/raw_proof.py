"""Whether a model whose inputs are named as the table's columns was fitted on their raw values.

The names do not say: levels' codes and weights of evidence go by the same ones. So the model must show it. Its encoders
know the raw categories, its scaler has the raw means and spreads, or its answer steps where only raw numbers lie.
"""

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd

from lpgame.model.quantities import Floats
from lpgame.scorecards.attack.models.trace import feature_names, steps, wrapped
from lpgame.tables.bins import Bins
from lpgame.tables.files.header import folded

_KNOWN_SHARE = 0.95  # of the rows, whose category an encoder knows: it may have been fitted on other rows
_MEAN_SLACK = 0.2  # in standard deviations, between a scaler's mean and the table's
_SPREAD_SLACK = 1.25  # as a factor, between their standard deviations
_FAR_OFF = 4  # times those slacks: the scaler has then seen other numbers
_POINTS = 256  # along a column, at which the model is asked
_BASE_ROWS = 8  # whose column is varied
_SMALL = 20.0  # no weight of evidence and no standardised number is this large
_SPANNED_SHARE = 0.25  # of a column's values, that lie between the first and the last of its many steps


class _Sign(Enum):
    """What a model shows about one of its inputs."""

    RAW_NUMBERS = 1
    RAW_CATEGORIES = 2  # which are often the levels' labels too, and so say nothing about the other columns
    NOT_RAW = 3


def takes_raw_values(model: Any, inputs: pd.DataFrame, bins: Mapping[str, Bins]) -> bool:
    """Whether no column speaks against it, and one column of numbers, or every column, speaks for it."""
    sizes = {folded(name): len(each.labels) for name, each in bins.items()}
    levels = {name: sizes.get(folded(name), 0) for name in inputs.columns}
    signs = [*_signs_of_parts(model, feature_names(model), inputs, levels), *_signs_of_steps(model, inputs, levels)]
    kinds = {sign for _, sign in signs}
    is_all_shown = {name for name, _ in signs} == set(inputs.columns)
    return _Sign.NOT_RAW not in kinds and (_Sign.RAW_NUMBERS in kinds or is_all_shown)


def _signs_of_parts(
    step: Any, names: list[str], inputs: pd.DataFrame, levels: Mapping[str, int]
) -> Iterator[tuple[str, _Sign]]:
    """What the first encoders and scalers remember of the columns with these names."""
    if (inner := wrapped(step)) is not None:
        yield from _signs_of_parts(inner, names, inputs, levels)
    elif hasattr(step, "steps"):
        # An imputer hands its columns on as they are.
        first = next(each for each in steps(step) if not hasattr(each, "statistics_"))
        if getattr(first, "n_features_in_", None) == len(names):
            yield from _signs_of_parts(first, names, inputs, levels)
    elif hasattr(step, "transformers_"):
        for _, part, columns in step.transformers_:
            if not isinstance(part, str):
                positions = pd.Series(names, index=names)
                by_name = any(isinstance(each, str) for each in np.ravel(columns).tolist())
                chosen = positions.loc[columns] if by_name else positions.iloc[columns]
                if len(own := np.ravel(chosen).tolist()):
                    yield from _signs_of_parts(part, own, inputs, levels)
    elif hasattr(step, "categories_"):
        for name, categories in zip(names, step.categories_, strict=True):
            yield from ((name, sign) for sign in _sign_of_categories(categories, inputs[name], levels[name]))
    elif getattr(step, "mean_", None) is not None and getattr(step, "var_", None) is not None:
        for name, mean, variance in zip(names, step.mean_, step.var_, strict=True):
            yield from ((name, sign) for sign in _sign_of_moments(mean, variance**0.5, inputs[name], levels[name]))


def _sign_of_categories(categories: Any, cells: "pd.Series[Any]", levels: int) -> Iterator[_Sign]:
    known = pd.Series(categories).dropna().tolist()
    if cells.dropna().astype(object).isin(known).mean() < _KNOWN_SHARE:
        yield _Sign.NOT_RAW
    elif not set(known) <= set(range(levels)):
        yield _Sign.RAW_CATEGORIES


def _sign_of_moments(mean: float, spread: float, cells: "pd.Series[Any]", levels: int) -> Iterator[_Sign]:
    numbers = _numbers(cells)
    if not len(numbers) or not spread or not numbers.std():
        return
    off = max(
        abs(mean - numbers.mean()) / spread / _MEAN_SLACK, abs(np.log(spread / numbers.std())) / np.log(_SPREAD_SLACK)
    )
    # Codes, and whatever was standardised beforehand, can have a small column's moments by chance.
    is_telling = abs(mean) + spread > max(levels, _SMALL)
    is_same_table = np.allclose([mean, spread], [numbers.mean(), numbers.std()], rtol=1e-9, atol=0)
    if off > _FAR_OFF and not is_telling:
        yield _Sign.NOT_RAW
    elif (off <= 1 and is_telling) or (is_same_table and not np.isin(numbers, range(levels)).all()):
        yield _Sign.RAW_NUMBERS


def _signs_of_steps(model: Any, inputs: pd.DataFrame, levels: Mapping[str, int]) -> Iterator[tuple[str, _Sign]]:
    """Where the answer of a model of trees steps, as one column runs through its raw numbers."""
    method = model.predict_proba if hasattr(model, "predict_proba") else model.decision_function
    shuffled = inputs.iloc[
        np.argsort(pd.util.hash_pandas_object(inputs, index=False).to_numpy())
    ]  # whatever their order
    base = shuffled.iloc[:_BASE_ROWS]

    def answers(name: str, numbers: Floats) -> Floats:
        rows = base.iloc[np.tile(np.arange(len(base)), len(numbers))].assign(**{name: numbers.repeat(len(base))})
        return np.asarray(method(rows)).reshape(len(numbers), -1)

    for name, size in levels.items():
        numbers = _numbers(inputs[name])
        points = (
            np.unique(np.quantile(numbers, np.linspace(0, 1, _POINTS), method="lower")) if len(numbers) else numbers
        )
        if not size or len(points) < 2:
            continue
        try:
            found = answers(name, points)
            nudged = answers(name, points[:-1] + np.diff(points) / _POINTS)
            on_codes = answers(name, np.arange(-size, size, 0.25))
        except (AttributeError, LookupError, TypeError, ValueError):  # as from an encoder, which has spoken for itself
            continue
        at = np.flatnonzero((found[1:] != found[:-1]).any(axis=1))
        is_flat = (nudged == found[:-1]).all(axis=1)
        if len(at) and is_flat[at].mean() < 0.5:  # a slope, which codes would have too
            continue
        has_large_step = (points[at + 1] < -_SMALL).any() or (points[at] > max(size, _SMALL)).any()
        # However levels are encoded, there are only so many pairs of them to split between.
        has_many_steps = len(at) > size * (size - 1) / 2 and np.ptp(at) >= _SPANNED_SHARE * len(points)
        if has_large_step or has_many_steps:
            yield name, _Sign.RAW_NUMBERS
        elif np.ptp(on_codes, axis=0).any() and np.mean(np.abs(numbers) > size) > 0.5 and (points[at] < size).all():
            yield name, _Sign.NOT_RAW  # it tells small numbers apart, and not those that most rows have


def _numbers(cells: "pd.Series[Any]") -> Floats:
    """The finite numbers of a column that has a number type."""
    if not pd.api.types.is_numeric_dtype(cells.dtype) or pd.api.types.is_bool_dtype(cells.dtype):
        return np.empty(0)
    numbers = cells.to_numpy(dtype=float, na_value=np.nan)
    return np.asarray(numbers[np.isfinite(numbers)])
