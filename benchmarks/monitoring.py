"""How often each of the monitor's findings comes, with honest applicants and with liars, and how long it takes.

    python benchmarks/monitoring.py [RUNS] [SCENARIO ...]

A table is the population, from which each run draws a reference and new rows. Of the loans, those are the rows up to
2010. The card is a plain regression. `liars` tells the lies, and shares no code with lpgame. With 0 runs, only the
times of a million rows are measured.
"""

import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq

import lpgame as lg
from measure import header, row, timed
from liars import gamed, options
from scorecards import SCENARIOS, TABLES
from support import SHARED_DATA, fitted_cards

POPULATIONS = TABLES | {"credit": SHARED_DATA / "strategic" / "credit.csv.gz"}
ROWS = 20_000
LYING = 0.3  # the share of the bad who lie where it works
HONEST = ["no change", "fixed drift", "later rows", "bad rate", "fakeable drift", "pre-screening", "mailing", "bureau"]
LIES = ["cheapest", "overshoot", "other column", "copy"]
MASKED = ["copy, downturn", "cheapest, cancelled", "copy, cancelled"]
FINDINGS = ["gaming", "suspicious", "drift", "cannot_tell", "nothing"]


class World:
    """A population, the card, and for each kind of lie the same rows once all have tried it."""

    def __init__(self, name):
        table, scenario = pd.read_csv(POPULATIONS[name]), lg.Scenario.read(SCENARIOS / f"{name}.toml")
        table = table.loc[lg.bin_table(table, scenario).index].reset_index(drop=True)
        is_early = table.index < 2 * len(table) / 3
        if "issue_d" in table:
            table["revol_util"] = table["revol_util"].str.rstrip("%").astype(float)
            is_early = pd.to_datetime(table["issue_d"], format="%b-%Y") < "2011"
        self.rows, self.later = table[is_early].reset_index(drop=True), table[~is_early]
        self.scenario = with_given_edges(self.rows, scenario)
        self.card = card = fitted_cards(self.rows, self.scenario).logistic
        self.is_bad, self.scores = self.rows[scenario.label].isin(scenario.bad).to_numpy(), card.score(self.rows)
        self.passes, specs = card.approves(self.rows), self.scenario.attributes
        by_name = {name: options(card, name, specs[name], self.rows[name]) for name in card.points}
        self.points = pd.DataFrame({name: points[levels] for name, (levels, points, *_) in by_name.items()})
        self.fixed = [name for name in card.points if specs[name].fixed]
        self.fakeable = [name for name in card.points if name not in self.fixed]
        self.lying = self._lies()

    def _lies(self):
        rows, card = self.rows, self.card
        cheapest = self._gamed(self.fakeable)
        by_use = (cheapest[self.fakeable].astype(str) != rows[self.fakeable].astype(str)).sum()
        by_use = by_use.sort_values(ascending=False).index
        overshoot = cheapest.assign(**{name: rows[name][self.points[name].idxmax()] for name in by_use[:3]})
        alone = [self._gamed([name]) for name in by_use[2:]]
        donors = rows[self.passes & ~self.is_bad].sample(len(rows), replace=True, random_state=0, ignore_index=True)
        other, copy = max(alone, key=lambda each: card.approves(each).sum()), rows.assign(**donors[self.fakeable])
        return dict(zip(LIES, [cheapest, overshoot, other, copy], strict=True))

    def _gamed(self, names):
        """The rows once the declined bad ones have told the cheapest lie in these columns."""
        attributes = self.scenario.attributes | {name: {"fixed": True} for name in self.points if name not in names}
        liars = self.rows[self.is_bad & ~self.passes]
        lies = gamed(liars, self.scenario.changed(attributes=attributes), self.card, takes_free_points=False)
        return pd.concat([self.rows.drop(liars.index), lies]).sort_index()

    @cache  # noqa: B019, as a world lasts as long as its process
    def works(self, lie):
        return self.is_bad & ~self.passes & self.card.approves(self.lying[lie])

    def chances(self, kind, random):
        """How likely each honest row is to apply."""
        chances, scores = np.ones(len(self.rows)), self.scores
        if kind == "bad rate" or kind.endswith("downturn"):
            chances[self.is_bad] = random.choice([0.67, 1.5]) if kind == "bad rate" else 1.5
        elif kind.endswith("cancelled"):  # applicants get just so much worse that approvals stay as they were
            gain = self.passes + LYING * self.works(kind.split(",")[0]) - self.passes.mean()
            risk = (scores.mean() - scores) / scores.std()
            chances = np.exp(brentq(lambda tilt: gain @ np.exp(tilt * risk), 0, 2) * risk)
        elif kind.endswith("drift"):  # by a factor of e from one column's fewest points to its most, or back
            name = random.choice(self.fixed if kind == "fixed drift" else self.fakeable)
            chances = np.exp(random.choice([-1, 1]) * self.points[name].rank(pct=True).to_numpy())
        elif kind == "pre-screening":  # 30% of those who would be declined stay away
            chances[~self.passes] = 0.7
        elif kind == "mailing":  # 5% more applicants, who only just pass
            is_mailed = self.passes & (scores < self.card.cutoff + 0.3 * scores.std())
            chances[is_mailed] += 0.05 / is_mailed.mean()
        elif kind == "bureau":  # half of the worst quarter by half of the columns stay away
            part = self.points[random.choice(self.points.columns, self.points.shape[1] // 2, replace=False)].sum(axis=1)
            chances[part < part.quantile(0.25)] = 0.5
        return chances / chances.sum()

    def drawn(self, kind, random):
        """New rows, and the share of their bad that got through by lying."""
        if kind == "later rows":
            return self.later.sample(ROWS, replace=True, random_state=random), 0.0
        chosen, lie = random.choice(len(self.rows), ROWS, p=self.chances(kind, random)), kind.split(",")[0]
        if lie not in LIES:
            return self.rows.iloc[chosen], 0.0
        lies = self.works(lie)[chosen] & (random.random(ROWS) < LYING)
        new = pd.concat([self.rows.iloc[chosen[~lies]], self.lying[lie].iloc[chosen[lies]]])
        return new, lies.sum() / self.is_bad[chosen].sum()


def with_given_edges(table, scenario):
    """The scenario with this table's edges written out, so that every sample prices a lie alike."""
    attributes = dict(scenario.attributes)
    for name, bins in fitted_cards(table, scenario).groundwork.moves.training.bins.items():
        if bins.is_numeric:
            attributes[name] = attributes[name].model_copy(update={"edges": bins.edges.tolist(), "bins": None})
    return scenario.changed(attributes=attributes, checks=[])


world_of = cache(World)


def run(name, kind, seed):
    world, random = world_of(name), np.random.default_rng([seed, *kind.encode()])
    reference = world.rows.sample(ROWS, replace=True, random_state=random, ignore_index=True)
    new, truth = world.drawn(kind, random)
    seen = lg.monitor(reference, world.scenario, world.card, new).overall
    return {"kind": kind, "truth": truth, "finding": seen.finding, "most": seen.most_let_through}


def show_findings(name, runs):
    tasks = [(name, kind, seed) for kind in HONEST + LIES + MASKED for seed in range(runs)]
    with ProcessPoolExecutor() as pool:
        found = pd.DataFrame(pool.map(run, *zip(*tasks, strict=True), chunksize=10))
    header(name, "Got through", "`most_let_through`", *(f"`{each}`" for each in FINDINGS))
    for kind, own in found.groupby("kind", sort=False):
        counts, means = own["finding"].value_counts(), own[["truth", "most"]].mean()
        row(kind, *(f"{each:.2f}" for each in means), *(counts.get(each, "") for each in FINDINGS))
    print(f"\n`gaming` where nobody lies: {share_of(found[found['kind'].isin(HONEST)], 'gaming')}")
    for title, kinds in {"alone": LIES, "while honest applicants get worse": MASKED}.items():
        through = found[found["kind"].isin(kinds) & (found["truth"] >= 0.1)]
        print(f"`nothing` where a tenth got through, {title}: {share_of(through, 'nothing')}")


def share_of(found, finding):
    return f"{(found['finding'] == finding).sum()} of {len(found)}"


def times(world):
    """Of scoring a million different rows and of monitoring them by month: by the commands, and in Python."""
    random, card = np.random.default_rng(0), world.card
    new = pd.DataFrame({name: random.choice(world.later[name], 1_000_000) for name in [*card.points, "issue_d"]})
    with tempfile.TemporaryDirectory() as folder:
        new.to_csv(Path(folder, "new.csv"), index=False)
        world.rows.to_csv(Path(folder, "early.csv"), index=False)
        card.write(Path(folder, "card.json"))

        def command(*words):
            arguments = [sys.executable, "-m", "lpgame", *words, "--card", "card.json"]
            return timed(subprocess.run, arguments, cwd=folder, check=True, capture_output=True, repeats=3)[0]

        given = ["--reference", "early.csv", "--scenario", SCENARIOS / "loans.toml", "--period", "issue_d"]
        yield "Commands", command("score", "new.csv", "--out", "out.csv"), command("monitor", "new.csv", *given)
    watching = timed(lg.monitor, world.rows, world.scenario, card, new, "issue_d", repeats=3)[0]
    yield "Python", timed(card.decide, new, repeats=3)[0], watching


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    for name in (sys.argv[2:] or ["loans-few-lie", "credit"]) if runs else ():
        show_findings(name, runs)
    if not sys.argv[2:]:
        header("A million rows", "Scoring", "Monitoring", "Ratio")
        for name, scoring, monitoring in times(World("loans")):
            row(name, f"{scoring:.2f} s", f"{monitoring:.2f} s", f"{monitoring / scoring:.1f}")
