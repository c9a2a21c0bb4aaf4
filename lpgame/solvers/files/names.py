"""Names that every solver and file system accepts, whatever the labels hold."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from lpgame.solvers.linear_model import Block, LinearModel

_SIGNS = {"<=": " le ", ">=": " ge ", "<": " lt ", ">": " gt ", "+": " plus "}  # spelled out, as they tell bins apart
_LEVEL_LENGTH = 16  # a variable's name holds up to two labels, and solvers limit its length
_STEM_LENGTH = 60  # enough to recognise an attribute, and well within what file systems take
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # no file may have such a name there


@dataclass(frozen=True)
class MemberNames:
    """The name of each variable and of each row of a linear model, such as `flow.L0_rent.L1_own`."""

    variables: list[str]
    rows: list[str]


def level_names(levels: Sequence[Hashable]) -> list[str]:
    """A name for each level. Its position makes it unique, and its label makes it readable.

    >>> level_names(["<5", "679–713", "中文"])
    ['L0_lt_5', 'L1_679_713', 'L2']
    """
    names = []
    for position, label in enumerate(levels):
        words = "" if label == position else _slug(label, _LEVEL_LENGTH)
        names.append(f"L{position}_{words}" if words else f"L{position}")
    return names


def names_by(model: LinearModel, parts: Callable[[Block, tuple[int, ...]], list[str]]) -> MemberNames:
    """Name each variable and row by its block, and by the words that `parts` gives for its index, joined by dots."""

    def names(blocks: Iterable[Block]) -> list[str]:
        return [".".join([block.name, *parts(block, index)]) for block in blocks for index in block.indices()]

    return MemberNames(variables=names(model.variables.values()), rows=names(model.constraints.values()))


def numbered_names(model: LinearModel) -> MemberNames:
    """Names for a file that no person reads."""
    return MemberNames([f"x{at}" for at in range(len(model.objective))], [f"r{at}" for at in range(len(model.limits))])


def added_names(names: Sequence[str]) -> list[str]:
    """Distinct names for what a user added. The prefix keeps them apart from the program's own, and from keywords.

    >>> added_names(["budget", "cap[0]", "cap(0)"])
    ['user.budget', 'user.cap_0', 'user.cap_0.2']
    """
    counts: Counter[str] = Counter()
    distinct = []
    for name in names:
        slug = _slug(name, _STEM_LENGTH) or "unnamed"
        counts[slug] += 1
        distinct.append(f"user.{slug}" if counts[slug] == 1 else f"user.{slug}.{counts[slug]}")
    return distinct


def file_stems(names: Sequence[str]) -> list[str]:
    """A file name without extension for each attribute. They are distinct even where letter case is ignored."""
    slugs = [_slug(name, _STEM_LENGTH) for name in names]
    counts = Counter(slug.lower() for slug in slugs)
    stems = []
    for number, slug in enumerate(slugs, start=1):
        if not slug:
            stems.append(f"attribute-{number}")
        elif counts[slug.lower()] > 1 or _WINDOWS_DEVICE.fullmatch(slug.lower()):
            stems.append(f"{slug}-{number}")
        else:
            stems.append(slug)
    return stems


def _slug(label: Hashable, length: int) -> str:
    """Up to `length` ASCII letters, digits and underscores that recall the label; possibly none."""
    text = unicodedata.normalize("NFKD", str(label))
    for sign, word in _SIGNS.items():
        text = text.replace(sign, word)
    without_accents = "".join(character for character in text if not unicodedata.combining(character))
    words = re.findall("[A-Za-z0-9]+", without_accents)
    return "_".join(words)[:length].rstrip("_")
