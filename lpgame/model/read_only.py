"""What keeps games and results from changing once they are made."""

from typing import Any, NoReturn, TypeVar

import numpy as np

from lpgame.model.quantities import frozen

Key = TypeVar("Key")
Value = TypeVar("Value")


class ReadOnlyDict(dict[Key, Value]):
    """A dict that refuses changes. Unlike a `MappingProxyType`, it pickles, copies and is written as JSON."""

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError("This mapping is read-only. Change a copy, dict(mapping), and build a new object from that.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


class ReadOnly:
    """A base for frozen dataclasses that hold arrays, which pickling and copying would make writable again."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: read_only(value) for name, value in state.items()})


def read_only(value: Any) -> Any:
    """`value` with its arrays frozen, also those within tuples and read-only dicts."""
    if isinstance(value, np.ndarray):
        return frozen(value)
    if type(value) is tuple:
        return tuple(read_only(each) for each in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):  # a named tuple keeps its type
        return value._make(read_only(each) for each in value)
    if isinstance(value, ReadOnlyDict):
        return ReadOnlyDict({key: read_only(each) for key, each in value.items()})
    return value
