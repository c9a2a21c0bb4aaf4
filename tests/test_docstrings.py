"""Every public name has a docstring in numpydoc form, and its examples run."""

import dataclasses
import doctest
import functools
import importlib
import inspect
import pkgutil

import pytest
from numpydoc.docscrape import NumpyDocString

import lpgame as lg
from lpgame import datasets, lending


def defined_in(module):
    own = (each for name, each in vars(module).items() if not name.startswith("_") and callable(each))
    return {f"{module.__name__}.{each.__name__}": each for each in own if each.__module__ == module.__name__}


def members_of(owner):
    """The methods and properties that lpgame gives a class, inherited ones too."""
    members = {}
    for base in reversed(owner.__mro__):
        if base.__module__.startswith("lpgame"):
            for name, member in vars(base).items():
                if not name.startswith("_") and (is_property(member) or inspect.isroutine(member)):
                    members[f"{owner.__name__}.{name}"] = member if is_property(member) else getattr(owner, name)
    return members


def is_property(member):
    return isinstance(member, property | functools.cached_property)


TOP_LEVEL = {name: getattr(lg, name) for name in lg.__all__} | defined_in(lending) | defined_in(datasets)
CLASSES = {name: each for name, each in TOP_LEVEL.items() if inspect.isclass(each)}
MEMBERS = {name: member for each in CLASSES.values() for name, member in members_of(each).items()}
PUBLIC = TOP_LEVEL | MEMBERS


def described(docstring, *sections):
    """The names that have a description in these sections."""
    entries = [entry for section in sections for entry in docstring[section] if entry.desc]
    return {name.strip(" *\\") for entry in entries for name in (entry.name or entry.type).split(",")}


def parameters_of(public):
    if hasattr(public, "model_fields"):
        return set(public.model_fields)
    if inspect.isclass(public) and (issubclass(public, Exception | str) or inspect.isabstract(public)):
        return set()
    return {name for name in inspect.signature(public).parameters if name != "self" and not name.startswith("_")}


def faults(public):
    docstring = NumpyDocString(inspect.getdoc(public) or "")
    found = [] if docstring["Summary"] else ["no summary"]
    if is_property(public):
        return found
    # The fields of a result are not given by users, so they may stand under Attributes.
    sections = ["Parameters", "Attributes"] if dataclasses.is_dataclass(public) else ["Parameters"]
    found += [f"{name} is not described" for name in sorted(parameters_of(public) - described(docstring, *sections))]
    found += [f"{name} is no parameter" for name in sorted(described(docstring, "Parameters") - parameters_of(public))]
    returns = not inspect.isclass(public) and inspect.signature(public).return_annotation not in (None, "None")
    if returns and not (docstring["Returns"] or docstring["Yields"]):
        found.append("the return value is not described")
    return found


def test_a_parameter_that_is_not_described_is_found():
    def solve(game, seed) -> float:
        """Solve it.

        Parameters
        ----------
        game : Game
            The game.
        effort : float
            How hard to try.
        """

    assert faults(solve) == ["seed is not described", "effort is no parameter", "the return value is not described"]


@pytest.mark.parametrize("name", PUBLIC)
def test_parameters_and_return_values_are_described(name):
    assert faults(PUBLIC[name]) == []


@pytest.mark.parametrize("name", TOP_LEVEL)
def test_there_is_an_example(name):
    assert any(line.startswith(">>>") for line in NumpyDocString(inspect.getdoc(TOP_LEVEL[name]))["Examples"])


@pytest.mark.parametrize("name", [name for name, each in CLASSES.items() if hasattr(each, "fit")])
def test_fitted_attributes_are_described(name):
    estimator = CLASSES[name](costs=lg.fixed(), profit=1).fit([[0], [1]] * 10, [0, 1] * 10)
    fitted = {each for each in vars(estimator) if each.endswith("_")}
    assert fitted and fitted <= described(NumpyDocString(inspect.getdoc(estimator)), "Attributes")


MODULES = [each.name for each in pkgutil.walk_packages(lg.__path__, "lpgame.")]


@pytest.mark.parametrize("name", sorted({"lpgame", "lpgame.datasets", *MODULES} - {"lpgame.datasets.extract"}))
def test_examples_print_what_they_say(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.testmod(importlib.import_module(name), optionflags=flags).failed == 0
