"""Looks inside scikit-learn's pipelines, searches and other wrappers."""

from typing import Any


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


def feature_names(model: Any) -> list[str]:
    """The names of the model's inputs. There are none if it was fitted on an array."""
    inner = wrapped(model)
    if inner is not None:
        return feature_names(inner)
    if hasattr(model, "steps"):
        return feature_names(steps(model)[0])
    return [str(name) for name in getattr(model, "feature_names_in_", [])]


def steps(pipeline: Any) -> list[Any]:
    """The steps of a pipeline that do something."""
    return [step for _, step in pipeline.steps if step not in (None, "passthrough")]
