"""A selection of attributes, as plain data and as its description."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from lpgame.evidence.split import HELD_OUT, TEST
from lpgame.game.selection.selection import LEAST_SAVING
from lpgame.report import tables
from lpgame.report.blocks import Block, Bullets, Paragraph, Table
from lpgame.report.data import plain
from lpgame.report.findings import CLEARLY_LESS, SACRIFICE
from lpgame.report.wording import (
    CHECK_STAKES,
    LONG_LIST,
    Data,
    about_test_rows,
    about_the_papers_game,
    amount,
    listing,
    presumed_good,
    printable,
    row_counts,
)


def selection_data(subsets: pd.DataFrame) -> dict[str, Any]:
    """What `lpgame select --json` prints, from the result of `select`."""
    data = {
        "rows": subsets.attrs["rows"],
        "best": subsets.iloc[0].to_dict(),
        "subsets": subsets,
        "test_rows": subsets.attrs["test_rows"],
        "stability": subsets.attrs["stability"],
        "money_means": subsets.attrs["money_means"],
        "notes": list(_notes(subsets)),
    }
    return dict(plain(data))


def describe_selection(data: Data) -> list[Block]:
    """What `lpgame select` shows, from `selection_data`."""
    return [
        Paragraph(row_counts(data["rows"])),
        _best_subsets(data),
        tables.stability(data["stability"]),
        Bullets(data["notes"], title="Notes"),
    ]


def _best_subsets(data: Data) -> Table:
    basis = data["best"]["basis"]
    leading = [row for row in data["subsets"] if row["basis"] == basis][: tables.SHOWN_SETS]
    rows = [
        [
            ", ".join(map(printable, row["attributes"])),
            tables.tie(row["is_tied"], is_chosen=place == 0),
            amount(row["score"]),
            *tables.cost_and_error(row),
            *(amount(row[name]) for name in ("initial_expected_cost", "worst_expected_cost", "price")),
        ]
        for place, row in enumerate(leading)
    ]
    header = ["Attributes", "", "Score", "Expected cost", "Error", "Cost today", "Costliest strategy", "Price"]
    title = f"The best of {len(data['subsets']):,} subsets against one coordinated adversary, on {basis}"
    title += ".\nThe score gives no credit for bait. A tied subset is within the noise of the chosen one"
    if basis == HELD_OUT:
        title += ".\nFor the chosen one's costs and error, each fold has the subset that the other folds choose"
    if basis == TEST:
        title += ".\nThe score and the order are those of the training rows"
    return Table(title, header, rows, text_columns=2)


def _notes(subsets: pd.DataFrame) -> Iterator[str]:
    best = subsets.iloc[0]
    before, after = best["initial_expected_cost"], best["expected_cost"]
    worthless = (1 - LEAST_SAVING) * subsets.attrs["cost_without_classifier"]
    noise = subsets.attrs["noise"]
    yield from presumed_good(subsets.attrs["presumed_good"])
    attrs = subsets.attrs
    yield from about_test_rows(attrs["test_rows"], attrs["stability"], attrs["bad_shares"], attrs["repeated_test_rows"])
    yield from about_the_papers_game(subsets.attrs["money_means"], subsets.attrs["good_strategic_share"])
    if noise:
        yield f"These cannot be told from noise, and so rank last: {listing(noise, LONG_LIST)}."
    if set(best["attributes"]) <= set(noise):
        yield "Even the best subset holds nothing but noise, so the order means little."
    elif after > worthless:
        cause = CHECK_STAKES if before > worthless else "The attributes are too cheap to fake beside the profit."
        yield f"Even the best subset saves nothing over having no classifier, so the order means little. {cause}"
    elif after < CLEARLY_LESS * before:
        yield f"{SACRIFICE} The score gives no credit for it."
