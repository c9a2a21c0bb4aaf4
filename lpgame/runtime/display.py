"""Lets objects of any floor show themselves in a notebook. The top floor, which has the words, says how."""

import importlib
from functools import singledispatch

_DISPLAYS = "lpgame.report.notebook"  # registers a function with `html_of` for each class


@singledispatch
def html_of(shown: object) -> str | None:
    """An object as HTML. None leaves a notebook its `repr`."""
    return None


class Displayed:
    """A base for the classes that a notebook shows as HTML."""

    def _repr_html_(self) -> str | None:
        importlib.import_module(_DISPLAYS)  # only now, as it loads most of the package
        return html_of(self)
