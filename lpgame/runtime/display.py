"""Lets objects of any floor show themselves in a notebook. The top floor, which has the words, says how."""

from functools import singledispatch


@singledispatch
def html_of(shown: object) -> str | None:
    """An object as HTML. `report/notebook.py` registers a function for each class. None leaves the `repr`."""
    return None


class Displayed:
    """A base for the classes that a notebook shows as HTML."""

    def _repr_html_(self) -> str | None:
        return html_of(self)
