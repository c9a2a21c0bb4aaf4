"""Made-up tables whose true costs are known, and what the advice claims on them.

The attributes are independent within each class, and a lie has a flat price. So a card's true cost is a sum over all
combinations of levels, each of which tries every other. lpgame only scores them.
"""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

import lpgame as lg
from lpgame.auditing.advice import advise
from lpgame.auditing.individuals import against_individuals
from lpgame.evidence.split import Split
from lpgame.runtime.workers import Workers
from lpgame.scorecards.advice.comparison import lead_of
from lpgame.scorecards.advice.contenders import NEW_CARDS
from lpgame.scorecards.advice.contest import hold_contest
from lpgame.scorecards.advice.own_rule import OwnRule
from lpgame.scorecards.advice.trials import Trials
from lpgame.scorecards.attack.scores import rule_of
from lpgame.scorecards.fit.settings import COST_FACTORS, FitSettings
from lpgame.tables.checks import as_checks

PROFIT = 100.0
PRICES = {"fixed": np.inf, "dear": 130.0, "cheap": 20.0, "noise": 20.0}
USELESS = "verify noise"  # a column that tells nothing, and has no points on the user's card


@dataclass(frozen=True)
class World:
    shares: dict  # by attribute, the shares of its levels among the good and among the bad
    bad_share: float
    scenario: lg.Scenario
    own_card: lg.Scorecard | None
    table: pd.DataFrame

    @classmethod
    def drawn(cls, seed, *, signal, weights, checks, own_rule):
        random = np.random.default_rng(seed)
        shares, points = {}, {}
        for name in PRICES:
            good = random.dirichlet(np.full(random.integers(2, 7), 8.0))
            strength = random.uniform(0.1, 0.9) if signal and name != "noise" else 0.0
            bad = good * np.exp(strength * random.normal(size=len(good)))
            shares[name] = good, bad / bad.sum()
            if name != "noise":  # the user's card was fitted elsewhere, to few rows
                log_odds = np.log(good / shares[name][1]) + random.normal(0, 0.15, len(good))
                points[name] = {f"v{level}": round(30 * each) for level, each in enumerate(log_odds)}

        # Near even stakes, noise has its best chance to look like a saving.
        bad_share = random.choice([0.1, 0.25, 0.5])
        miss_cost = 100 * (1 - bad_share) / bad_share * random.choice([1.0, random.uniform(0.6, 1.6)])
        bought = {"verify cheap": (random.uniform(0.5, 4), "cheap"), USELESS: (0.01, "noise")} if checks else {}
        scenario = lg.Scenario(
            label="y",
            bad=1,
            profit=PROFIT,
            miss_cost=miss_cost,
            false_alarm_cost=100,
            bad_share=random.choice([None, float(bad_share)]),
            strategic_share=random.choice([0.4, 1.0]),
            weight="w" if weights else None,
            attributes={name: {"flat": each} if each < np.inf else {"fixed": True} for name, each in PRICES.items()},
            checks=[
                {"name": name, "price": price, "attributes": {column: {"fixed": True}}}
                for name, (price, column) in bought.items()
            ],
        )
        rows = round(np.exp(random.uniform(np.log(300), np.log(5_000))))
        is_bad = random.random(rows) < bad_share
        table = pd.DataFrame({"y": is_bad.astype(int), "w": random.lognormal(0, 0.8, rows)})
        for name, by_class in shares.items():
            good, bad = (random.choice(len(each), rows, p=each) for each in by_class)
            table[name] = [f"v{level}" for level in np.where(is_bad, bad, good)]
        own_card = lg.Scorecard(points, cutoff=int(random.integers(-10, 11))) if own_rule else None
        return cls(shares, bad_share, scenario, own_card, table)

    def true_cost(self, decide, checks):
        """The attacked cost of a function from rows to decisions, with the price of the checks."""
        levels = np.array(list(itertools.product(*(range(len(good)) for good, _ in self.shares.values()))))
        cells = "v" + pd.DataFrame(levels, columns=list(PRICES)).astype(str)
        passes = np.asarray(decide(cells)["decision"] != "decline")
        good, bad = (
            np.prod([shares[side][levels[:, at]] for at, shares in enumerate(self.shares.values())], axis=0)
            for side in (0, 1)
        )
        verified = {name for check in checks for name in check.attributes}
        prices = np.array([np.inf if name in verified else price for name, price in PRICES.items()])
        ways = np.where(levels[:, None] != levels[passes], prices, 0.0).sum(axis=2)
        to_pass = ways.min(axis=1, initial=np.inf)
        liars = np.mean([~passes & (factor * to_pass < PROFIT) for factor in COST_FACTORS], axis=0)
        misses = self.bad_share * (bad @ (passes + self.scenario.strategic_share * liars))
        false_alarms = (1 - self.bad_share) * (good @ ~passes)
        # A liar takes the cheapest way through, and is checked as any applicant who truly had those levels is.
        run = self._check_costs(decide, cells, checks)
        of_liars = run[passes][ways.argmin(axis=1)] if passes.any() else 0.0
        spent = (1 - self.bad_share) * (good @ run) + self.bad_share * (
            bad @ (run + self.scenario.strategic_share * liars * of_liars)
        )
        return self.scenario.miss_cost * misses + 100 * false_alarms + spent

    @staticmethod
    def _check_costs(decide, cells, checks):
        names = decide(cells)["checks"].fillna("").str.split(", ")
        return np.array([sum(check.price for check in checks if check.name in own) for own in names], dtype=float)


@dataclass(frozen=True)
class Claims:
    """The advice, and (lead, true saving) for the best change of each kind over each rule that it must beat."""

    advice: object
    leads: list
    advised_leads: list


def claims(world):
    split = Split.read(world.table, world.scenario, folds=5)
    trials = Trials(split, FitSettings.of(world.scenario), Workers(1))
    rule = rule_of(world.own_card, split.everyone)
    own = OwnRule(rule, True, COST_FACTORS) if world.own_card else None
    contest = hold_contest(trials, own, tuple(as_checks(world.scenario.checks, world.scenario)), None)
    advice = advise(contest, against_individuals(trials, own).current, rule)

    def true_cost(contender):
        if contender.rule == "no_classifier":
            decision = "approve" if split.training.stakes.approves_without_classifier else "decline"
            return world.true_cost(lambda rows: rows.assign(decision=decision, checks=""), ())
        if contender.rule in NEW_CARDS:
            return world.true_cost(contest.judge.card(contender).decide, contender.checks)
        moved = (
            own.with_new_cutoff(split, contender.checks)
            if contender.rule == "new_cutoff"
            else rule.with_checks(contender.checks)
        )
        return world.true_cost(moved.card.decide, contender.checks)

    leads, advised_leads = [], []
    for change in contest.changes:
        is_advised = (change.contender.rule, tuple(each.name for each in change.contender.checks)) == (
            advice.rule,
            advice.checks,
        )
        for rival in change.rivals:
            lead = lead_of(change.record, contest.judge.records[rival], split)
            pair = lead, true_cost(rival) - true_cost(change.contender)
            leads.append(pair)
            advised_leads += [pair] if is_advised else []
    return Claims(advice, leads, advised_leads)
