"""Names that every solver and file system accepts, whatever the labels hold."""

import re
import unicodedata
from collections.abc import Hashable, Sequence

from lpgame.milp.formulation import BY_STEP
from lpgame.milp.linear_model import Block, LinearModel

_SIGNS = {"<=": " le ", ">=": " ge ", "<": " lt ", ">": " gt ", "+": " plus "}


def slug(label: Hashable, length: int) -> str:
    """ASCII letters, digits and underscores that recall `label`; possibly none."""
    text = unicodedata.normalize("NFKD", str(label))
    for sign, word in _SIGNS.items():
        text = text.replace(sign, word)
    words = re.findall("[A-Za-z0-9]+", "".join(each for each in text if not unicodedata.combining(each)))
    return "_".join(words)[:length].rstrip("_")


def level_names(levels: Sequence[Hashable]) -> list[str]:
    """The position makes a name unique, and the label makes it readable.

    >>> level_names(["<5", "679–713", "中文"])
    ['L0_lt_5', 'L1_679_713', 'L2']
    """
    return [f"L{index}_{slug(label, 16) * (label != index)}".rstrip("_") for index, label in enumerate(levels)]


def member_names(model: LinearModel, levels: Sequence[Hashable], stepped: bool) -> tuple[list[str], list[str]]:
    """The names of all variables and of all rows, such as `flow.L0_rent.L1_own`."""
    tokens = level_names(levels)

    def names(block: Block) -> list[str]:
        plain = len(block.keys) - (stepped and block.name in BY_STEP)
        return [
            ".".join([block.name, *(tokens[key] for key in index[:plain]), *(f"S{key}" for key in index[plain:])])
            for index in block.indices()
        ]

    variables, rows = (
        [name for block in blocks.values() for name in names(block)] for blocks in (model.variables, model.constraints)
    )
    return variables, rows


def file_stems(names: Sequence[str]) -> list[str]:
    """One for each attribute, distinct even where letter case is ignored."""
    slugs = [slug(name, 60) for name in names]
    folded = [each.lower() for each in slugs]
    reserved = re.compile(r"|con|prn|aux|nul|(com|lpt)\d")  # devices on Windows
    return [
        f"{each or 'attribute'}-{number}" if folded.count(low) > 1 or reserved.fullmatch(low) else each
        for number, (each, low) in enumerate(zip(slugs, folded, strict=True), start=1)
    ]
