"""Puts pydantic's findings about a scenario into words that name the key and the cure."""

import reprlib

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from lpgame.model.errors import suggestion

_MOST_FINDINGS = 5  # the first few are enough to start on, and often cause the rest
_TYPE_NAMES = ("bool", "int", "float", "str", "date", "one number", "by row", "by attribute")
_TYPE_PREFIXES = ("constrained-", "dict[", "list[", "function-")


def explain(error: ValidationError, root: type[BaseModel]) -> str:
    """Give one line for each wrong key of `root`, the section that was being read."""
    lines: dict[str, str] = {}
    for finding in sorted(error.errors(), key=_urgency):
        path = _path_of(finding)
        lines.setdefault(".".join(path), _in_words(finding, path, root))
    return "\n".join(list(lines.values())[:_MOST_FINDINGS])


def _urgency(finding: ErrorDetails) -> int:
    """A misspelt key comes first, as it often causes the rest. A wrong type says least."""
    if finding["type"] == "extra_forbidden":
        return 0
    return 2 if finding["type"].endswith("_type") else 1


def _path_of(finding: ErrorDetails) -> list[str]:
    """The keys that lead to the mistake. Where a value may be of several types, pydantic adds the one it tried."""
    parts = [str(part) for part in finding["loc"]]
    return [part for part in parts if part not in _TYPE_NAMES and not part.startswith(_TYPE_PREFIXES)]


def _in_words(finding: ErrorDetails, path: list[str], root: type[BaseModel]) -> str:
    where = ".".join(path) or "The scenario"
    given = reprlib.repr(finding["input"])
    match finding["type"]:
        case "extra_forbidden":
            return f"Unknown key {where!r}. {suggestion(path[-1], _keys_within(root))}"
        case "missing":
            return f"The key {where!r} is missing. Add it."
        case "value_error":
            return f"{where}: {finding['ctx']['error']}."
        case "model_type" if path[:1] == ["attributes"] and path[-1] in root.model_fields:
            return f"The key {path[-1]!r} belongs above the line [attributes]. Move it there."
        case "model_type":
            return f"{where} is {given}. Give a table, as in {{ flat = 50 }}."
    return f"{where} is {given}. {finding['msg'].replace('Input should be', 'It must be')}."


def _keys_within(root: type[BaseModel]) -> list[str]:
    """The keys of a section, and of all sections within it."""
    inner = root.model_json_schema().get("$defs", {}).values()
    return list(dict.fromkeys([*root.model_fields, *(key for each in inner for key in each.get("properties", ()))]))
