"""Groups of categories that are written as arrays, the way numpy, pandas or Python prints them."""

import ast
import re

from lpgame.model.errors import LpgameError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_MEMBER = re.compile(rf"(?:np\.\w+\()?({_QUOTED}|True|False|[-+]?\d+\.?\d*(?:e[-+]?\d+)?|\.\.\.)\)?(?:,\s*|\s+|$)")
_ARRAY = re.compile(
    r"^(?:<\w+>\s*)?\[\s*(?P<members>.*?)\s*\](?:\s*Length: (?P<length>\d+).*|\s*Categories \(.*)?$", re.DOTALL
)


def is_printed_array(text: str) -> bool:
    return bool(_ARRAY.fullmatch(text))


def categories_in(name: str, text: str) -> list[object]:
    """The members of an array such as "['own' 'rent']", which is a bin of the attribute `name`."""
    members, length = _ARRAY.findall(text)[0]
    categories = _literals(members)
    if categories is None and length and members.startswith("'") and members.endswith("'"):
        # pandas may leave quotes within a text as they are. Its count shows whether the cuts are right.
        categories = list(re.split(r"',\s+'", members[1:-1]))
    if categories is not None and Ellipsis in categories:
        problem = "was cut short with '...' when it was saved"
    elif categories is None or (length and len(categories) != int(length)):
        problem = "does not show where each category ends, or was cut short"
    else:
        return categories
    raise LpgameError(
        f"The bin {text!r} of {name!r} {problem}. Give the fitted card or the DataFrame itself, or turn each array "
        "into a list before you save the table."
    )


def _literals(members: str) -> list[object] | None:
    """None unless all members are written as Python writes texts and numbers."""
    literals, position = [], 0
    while position < len(members):
        match = _MEMBER.match(members, position)
        if match is None:
            return None
        try:
            literals.append(ast.literal_eval(match[1]))
        except (SyntaxError, ValueError):
            return None
        position = match.end()
    return literals
