"""How often the monitor sees gaming that is not there, finds gaming that is, and holds the true share in its interval.

The reference is the loans up to 2010. New rows are drawn from those of 2011, which have drifted by themselves, with
further drift that is made up. `liars` adds the gaming, and shares no code with lpgame. The card is a plain regression.
Then `lpgame monitor` and `lpgame score` are timed on a million rows.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import lpgame as lg
from measure import header, row, timed

from liars import drawn, gamed  # isort: skip
from support import SHARED_DATA, fitted_cards  # isort: skip

SCENARIOS = Path(__file__).with_name("scenarios")
ROWS = 20_000
RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 200
DRIFTING = ("fico_range_low", "annual_inc", "dti", "revol_util", "inq_last_6mths", "loan_amnt")


def years(name):
    """The rows up to 2010 and of 2011, and the scenario with the edges of the former, so that all price a lie alike."""
    loans, scenario = (
        pd.read_csv(SHARED_DATA / "lending_club_2007_2011.csv.gz"),
        lg.Scenario.read(SCENARIOS / f"{name}.toml"),
    )
    loans = loans[loans[scenario.label].isin(scenario.listed_labels)]
    loans["revol_util"] = loans["revol_util"].str.rstrip("%").astype(float)
    is_early = pd.to_datetime(loans["issue_d"], format="%b-%Y") < "2011"
    early, later = loans[is_early], loans[~is_early].reset_index(drop=True)
    attributes = dict(scenario.attributes)
    for column, bins in fitted_cards(early, scenario).moves.training.bins.items():
        if bins.is_numeric:
            attributes[column] = attributes[column].model_copy(update={"edges": bins.edges.tolist(), "bins": None})
    return early, later, scenario.changed(attributes=attributes, checks=[])


def runs(early, later, scenario, card, share):
    """How often gaming is found and the interval holds the truth, and the mean strategic share and margin."""
    is_bad = later[scenario.label].isin(scenario.bad).to_numpy()
    lying = [
        gamed(later[is_bad], scenario, card, takes_free_points=each).reindex(later.index) for each in (False, True)
    ]
    found = []
    for seed in range(RUNS):
        random = np.random.default_rng([seed, round(100 * share)])
        # One column tilts the draw by up to a factor of e from end to end. The odds of bad change by up to 30%.
        drift = random.uniform(-1, 1) * later[random.choice(DRIFTING)].rank(pct=True).fillna(0.5).to_numpy()
        new, truth = drawn(
            later, lying[seed % 2], is_bad, ROWS, random, share=share, drift=drift, bad_odds=random.uniform(0.7, 1.3)
        )
        seen = lg.monitor(early, scenario, card, new).overall
        found.append(
            [
                seen.is_gamed,
                abs(seen.gaming_share - truth) <= seen.gaming_margin,
                seen.strategic_share,
                seen.strategic_margin,
            ]
        )
    return np.mean(found, axis=0)


def times(early, later, scenario, card):
    """Of scoring a million rows and of monitoring them by month: by the commands, and in Python."""
    new = later.sample(1_000_000, replace=True, random_state=0, ignore_index=True)[[*card.points, "issue_d"]]
    with tempfile.TemporaryDirectory() as folder:
        new.to_csv(Path(folder, "new.csv"), index=False)
        early.to_csv(Path(folder, "early.csv"), index=False)
        card.write(Path(folder, "card.json"))

        def command(*words):
            subprocess.run(
                [sys.executable, "-m", "lpgame", *words, "--card", "card.json"],
                cwd=folder,
                check=True,
                capture_output=True,
            )

        watch = [
            "monitor",
            "new.csv",
            "--reference",
            "early.csv",
            "--scenario",
            SCENARIOS / "loans.toml",
            "--period",
            "issue_d",
        ]
        yield (
            "Commands",
            *(timed(command, *each, repeats=3)[0] for each in (["score", "new.csv", "--out", "out.csv"], watch)),
        )
    yield (
        "Python",
        timed(card.decide, new, repeats=3)[0],
        timed(lg.monitor, early, scenario, card, new, "issue_d", repeats=3)[0],
    )


if __name__ == "__main__":
    header("Scenario", "Bad who game", f"Found, of {RUNS} runs", "Intervals that hold", "Mean estimate", "Mean margin")
    for name in ("loans-few-lie", "loans"):
        early, later, scenario = years(name)
        card = fitted_cards(early, scenario).logistic
        for share in (0.0, 0.3):
            found, held, estimate, margin = runs(early, later, scenario, card, share)
            row(name, f"{share:.0%}", f"{found:.1%}", f"{held:.1%}", f"{estimate:.2f}", f"{margin:.2f}")
    header("A million rows", "Scoring", "Monitoring", "Ratio")
    for name, scoring, monitoring in times(early, later, scenario, card):
        row(name, f"{scoring:.2f} s", f"{monitoring:.2f} s", f"{monitoring / scoring:.1f}")
