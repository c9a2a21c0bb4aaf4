"""Writes cards with odd labels, and their scores, into a folder. Run it with a release of lpgame. Data are made up."""

import json
import sys
from pathlib import Path

import pandas as pd

import lpgame as lg

# Each category with its bad rows among 100. Those that do alike are merged.
BAD = {"Cook": 10, "Driver": 10, "Sales, retail": 90, "missing": 50, "18-25": 50, "a; b": 90}
LABELS = {
    "home": ["missing", "own, rent", "(empty)"],
    "age": ["18-25", "26-35", "missing"],
    "region": ["1, 4", "2, 3", "null"],
    "limit": ["[-inf, 5)", "[5, inf)"],
    "fico": ["<660", "660+", "code -9"],
}
CELLS = LABELS | {"home": ["missing", "own, rent", None], "fico": [659, 660, -9]}
UNREAD = {"limit": ["<1,000", "1,000+", "missing"]}


def save(card, rows, name):
    folder = Path(sys.argv[1])
    for suffix in (".json", ".csv", ".pmml"):
        card.write(folder / f"{name}{suffix}")
    scored = rows.assign(score=card.score(rows), approved=card.approves(rows))
    (folder / f"{name}-scores.json").write_text(json.dumps(json.loads(scored.to_json(orient="records"))) + "\n")


def card_of(labels):
    return lg.Scorecard({name: {each: 3**at for at, each in enumerate(own)} for name, own in labels.items()}, 8)


if __name__ == "__main__":
    table = pd.DataFrame([(job, int(at < bad)) for job, bad in BAD.items() for at in range(100)], columns=["job", "y"])
    scenario = lg.Scenario(label="y", bad=1, profit=1, miss_cost=2, attributes={"job": {"fixed": True}})
    save(lg.fit_scorecard(table, scenario), pd.DataFrame({"job": [*BAD, "Sales", "new", None]}), "fitted")
    save(card_of(UNREAD), pd.DataFrame(UNREAD), "unread")
    if sys.argv[2:] == ["--bands-with-numbers"]:  # which is all that the second release scores there
        CELLS |= {"age": ["18-25", 30, None], "limit": [4, 5]}
    save(card_of(LABELS), pd.DataFrame({name: (own * 2)[:3] for name, own in CELLS.items()}), "labels")
