"""`lpgame monitor`, on files."""

import json
import math
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import lpgame as lg
from lpgame.report.monitoring import describe_monitoring, monitoring_data
from lpgame.report.text import as_text
from lpgame.report.wording import Words
from support import program

HOSTILE = "<b>x</b> \x1b[m {}"
SCENARIO = """label = "y"
bad = [1]
profit = 100
[attributes]
income = { per_level = 30, edges = [-1, 0, 1] }
debt = { per_level = 45, edges = [-1, 0, 1] }
bureau = { fixed = true, edges = [-1, 0, 1] }
"""
STEPS = {"income": 7, "debt": 9, "bureau": 12}
ARGUMENTS = ("--reference", "old.csv", "--scenario", "loans.toml", "--card", "card.csv", "--cutoff", 40)


def applicants(rows, seed):
    random = np.random.default_rng(seed)
    is_bad = random.random(rows) < 0.3
    return pd.DataFrame({name: random.normal(0.2 - 0.8 * is_bad).round(2) for name in STEPS}).assign(
        y=is_bad.astype(int)
    )


@pytest.fixture(autouse=True)
def new(tmp_path):
    """A peer's plain points table, an honest month, a month in which most of the bad game it, and one of five rows."""
    (tmp_path / "loans.toml").write_text(SCENARIO)
    applicants(8_000, 0).to_csv(tmp_path / "old.csv", index=False)
    bins = ["[-inf,-1)", "[-1,0)", "[0,1)", "[1,inf)"]
    points = [(name, label, step * at) for name, step in STEPS.items() for at, label in enumerate(bins)]
    pd.DataFrame(points, columns=["variable", "bin", "points"]).to_csv(tmp_path / "card.csv", index=False)
    card, gamed = lg.Scorecard.read(tmp_path / "card.csv", 40), applicants(6_000, 2)
    lies = lg.frozen_attack(gamed, lg.Scenario.read(tmp_path / "loans.toml"), card).rows["value"]
    gamed.update(lies[lies.index % 4 > 0])
    months = {1: applicants(6_000, 1), 2: gamed, 99: applicants(5, 3)}
    table = pd.concat([rows.drop(columns="y").assign(month=HOSTILE.format(at)) for at, rows in months.items()])
    table.to_csv(tmp_path / "new.csv", index=False)
    return table


def test_the_page_has_the_figures_of_the_json(lpgame, tmp_path):
    data = json.loads(lpgame("monitor", "new.csv", *ARGUMENTS, "--period", "month", "--json", "--report", "watch.html"))
    assert [each["finding"] for each in data["periods"]] == ["nothing", "gaming", "cannot_tell"]
    assert data["strategic_share"] == pytest.approx(0.75, abs=data["decisive"]["strategic_margin"])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto((tmp_path / "watch.html").as_uri())
        rows, moved, shares, columns, by_period = (
            [row.locator("td").all_inner_texts() for row in page.locator(f"#{name} tbody tr").all()]
            for name in ("periods", "moved", "shares", "columns", "stability-1")
        )
        chart, text = page.locator("#scores").inner_text(), page.inner_text("body")
        approvals = page.locator("#approvals").inner_text()
        first_approved = page.locator("#scores .divider + .group .name").inner_text()
        assert page.locator("#periods b").count() == 0
    periods = [*data["periods"], data["overall"]]
    for cells, moves, period in zip(rows[1:], moved, periods, strict=True):
        rates = [f"{period[key]:.1%}" for key in ("expected_approval_rate", "approval_rate", "most_let_through")]
        assert cells[2:] == [f"{period['rows']:,}", *rates, f"{period['score_stability']:.3f}"]
        assert rates[0] in approvals and rates[1] in approvals
        assert moves[1] == (", ".join(f"{name} {gain:+.3g}" for name, gain in period["moved"].items()) or "none")
    assert set(periods[1]["moved"]) == {"income", "debt"}
    for cells, period in zip(shares, [each for each in periods if each["gaming_share"] is not None], strict=True):
        for cell, kind in zip(cells[1:], ("gaming", "strategic"), strict=True):
            share, margin = period[f"{kind}_share"], period[f"{kind}_margin"]
            assert cell == f"{max(share - margin, 0):.1%} to {min(share + margin, 1):.1%}"
    assert rows[0][2:5:2] == [f"{data['reference']['rows']:,}", f"{data['reference']['approval_rate']:.1%}"]
    assert {cells[0]: cells[3] for cells in columns} == {
        name: f"{index:.3f}" for name, index in data["overall"]["column_stability"].items()
    }
    assert [[cell.removeprefix("* ") for cell in cells[1:]] for cells in by_period] == [
        [f"{index:.3f}" for index in period["column_stability"].values()] for period in data["periods"]
    ]
    assert all(f"{band[key]:.1%}" in chart for band in data["decisive"]["bands"] for key in ("expected", "seen"))
    assert "Cut-off: approved at 40 points" in chart and float(first_approved.split()[0]) == 40
    assert all(sentence in text for sentence in (*data["verdict"], *data["notes"]))


def test_the_text_says_what_to_do_and_which_periods_cannot_tell(lpgame):
    text = " ".join(lpgame("monitor", "new.csv", *ARGUMENTS, "--period", "month").split())
    assert "Put strategic_share = 0." in text and "whether the card is gamed in period <b>x</b> \\x1b[m 99" in text
    assert "99 (5 rows)" in text and "applicants have gained are in income" in text
    assert "no worse than the reference's with the same bureau" in text
    assert "taken to be ungamed" in text and "\x1b" not in text


def test_trusted_columns_count_as_fixed(lpgame):
    data = json.loads(lpgame("monitor", "new.csv", *ARGUMENTS, "--trusted", "debt", "--trusted", "income", "--json"))
    assert data["controls"] == list(STEPS) and data["overall"]["most_let_through"] == 0


def watched(folder, rows, period=None):
    scenario, card = lg.Scenario.read(folder / "loans.toml"), lg.Scorecard.read(folder / "card.csv", 40)
    return lg.monitor(folder / "old.csv", scenario, card, rows, period)


def text_of(watch):
    return " ".join(as_text(describe_monitoring(monitoring_data(watch), Words.of_scenario(watch.scenario))).split())


def test_few_rows_are_never_called_ungamed(new, tmp_path):
    shown = watched(tmp_path, new[:50])._repr_html_()
    assert "There is no telling" in shown and "It takes about" in shown and "no gaming" not in shown
    assert "very few new rows (50)" in shown


def test_rows_that_cannot_tell_say_what_is_at_stake(new, tmp_path):
    watch = watched(tmp_path, new[:50])
    scenario, card = lg.Scenario.read(tmp_path / "loans.toml"), lg.Scorecard.read(tmp_path / "card.csv", 40)
    half = lg.monitor(tmp_path / "old.csv", scenario.changed(strategic_share=0.5), card, new[:50])
    attacked = lg.frozen_attack(tmp_path / "old.csv", scenario, card).expected_cost
    assert [watch.expected_cost_if_all_game, half.expected_cost_if_all_game] == pytest.approx([attacked] * 2)
    assert "If all the bad applicants gamed it, the card would cost" in text_of(watch)


def test_each_finding_gets_its_advice(new, tmp_path):
    watch = watched(tmp_path, new[:6_000])
    sure = {"most_let_through": 0.06, "rows_to_verify": 70}
    unsure = sure | {"most_let_through": 0.12}
    unknown = {"strategic_share": math.nan, "strategic_margin": math.inf}
    cases = [
        (sure, ["Nothing needs doing", "At most 6.0% of the bad applicants"]),
        (sure | {"has_drift": True}, ["newer rows: the score drifted", "At most 6.0%"]),
        (unsure | {"has_drift": True, "shifted": ("debt",), "rows_needed": 7_000}, ["debt drifted", "about 7,000 new"]),
        (unsure | {"rows_needed": 9_000}, ["no telling", "9,000 new rows, and as many in the reference"]),
        (unsure | {"rows_needed": 5_000}, ["rows enough, so verify 70"]),
        (unsure | {"rows_needed": None}, ["Scores have sunk"]),
        (unsure | {"has_excess": True, "has_drift": True}, ["Verify 70 applicants", "Up to 12.0%", "also a shift"]),
        (unsure | unknown | {"marked": ("debt",)}, ["mark of lies in debt", "a least figure"]),
        (sure | {"lacks_declined": True}, ["Nobody is declined in the new rows"]),
    ]
    for fields, phrases in cases:
        period = replace(watch.overall, **{"has_drift": False, "shifted": ()} | fields)
        text = text_of(replace(watch, decisive=period, overall=period, periods=(period,), strategic_share=0.1))
        assert [each for each in phrases if each not in text] == []
        assert ("Nothing needs doing" in text) == (period.finding == "nothing")


@pytest.mark.parametrize("lie", [{"income": 2}, {"income": 2, "debt": 2}, {"income": -2}, {"bureau": 2}])
@pytest.mark.parametrize("every", [1, 3])
def test_no_impossible_share_is_shown_whatever_the_rows(new, tmp_path, lie, every):
    rows = new[:6_000].copy()
    rows.loc[::every, list(lie)] = list(lie.values())
    text = text_of(watched(tmp_path, rows))
    assert all(0 <= float(each) <= 100 for each in re.findall(r"(-?[\d.]+)%", text))
    assert not re.search(r" ([\d.]+%) to \1", text)


def test_rows_without_outcomes_and_a_month_without_the_declined_are_named(new, tmp_path):
    card, old = lg.Scorecard.read(tmp_path / "card.csv", 40), pd.read_csv(tmp_path / "old.csv")
    is_declined = ~card.approves(old)
    old.assign(y=old["y"].mask(is_declined)).to_csv(tmp_path / "old.csv", index=False)
    rows = pd.concat([old[~is_declined].assign(month="2024-01"), old[:500].assign(month="2024-02")])
    text = text_of(watched(tmp_path, rows, "month"))
    assert f"{is_declined.sum():,} rows of the reference have no outcome" in text and "would cost" not in text
    assert "Nobody is declined in period 2024-01" in text


@pytest.mark.parametrize(
    ("content", "words"),
    [("", "empty"), ("income,debt,bureau\n", "In the new rows"), ("income,debt\n1,2\n", "'bureau'")],
)
def test_a_file_that_cannot_be_watched_is_named(lpgame, tmp_path, content, words):
    (tmp_path / "new.csv").write_text(content)
    assert words in lpgame("monitor", "new.csv", *ARGUMENTS, fails=True)


def test_unknown_values_are_counted_in_their_period(new, tmp_path):
    new.loc[new["month"] == HOSTILE.format(1), "debt"] = np.nan
    text = text_of(watched(tmp_path, new, "month"))
    assert "does not know some values: 6,000 in debt" in text and re.search(r" 1 \S+ \* \S+ \(6,000\)", text)


def test_a_figure_that_is_not_finite_is_null_and_a_dash(new, tmp_path):
    watch = watched(tmp_path, new[:50])
    period = replace(watch.overall, score_stability=np.inf, gaming_share=0.1, gaming_margin=np.inf)
    watch = replace(watch, decisive=period, overall=period, periods=(period,))
    assert monitoring_data(watch)["overall"]["score_stability"] is None and "% - " in text_of(watch)


def test_a_missing_column_of_periods_is_named(lpgame):
    assert "'week'" in lpgame("monitor", "new.csv", *ARGUMENTS, "--period", "week", fails=True)


def test_the_page_is_checked_first_and_replaces_no_input(lpgame, tmp_path):
    before = (tmp_path / "old.csv").read_bytes()
    assert "old.csv" in lpgame("monitor", "absent.csv", *ARGUMENTS, "--report", "old.csv", fails=True)
    assert (tmp_path / "old.csv").read_bytes() == before


def test_a_card_of_risk_points_approves_the_same_rows_and_loads_no_solver(new, tmp_path):
    approval_rate = watched(tmp_path, new).overall.approval_rate
    card = pd.read_csv(tmp_path / "card.csv")
    card.assign(points=50 - card["points"]).to_csv(tmp_path / "card.csv", index=False)
    command = [sys.executable, "-X", "importtime", "-m", "lpgame", "monitor", "new.csv", *ARGUMENTS[:-1], "110"]
    done = subprocess.run(
        [*command, "--higher-is-riskier", "--json"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout)["overall"]["approval_rate"] == approval_rate
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    heavy = {"highspy", "pyomo", "pulp", "scipy.optimize", "scipy.stats", "sklearn", "matplotlib"}
    assert "pandas" in loaded and heavy & loaded == set()


def test_names_stay_text_in_every_medium(tmp_path):
    name = "<img src=x> [red]\x1b[31m"
    old = applicants(2_000, 0).rename(columns={"debt": name})
    attributes = {each: {"per_level": 30, "edges": [0]} for each in ("income", name, "bureau")}
    scenario = lg.Scenario(label="y", bad=1, profit=100, attributes=attributes)
    card = lg.Scorecard({each: {"<0": 0, "0+": 10} for each in attributes}, cutoff=20)
    new = old.assign(month=pd.Categorical([name] * 1_995 + [f"{name}2"] * 5, ordered=True))
    new.loc[:999, name] = np.nan
    watch = lg.monitor(old, scenario, card, new, "month")
    lg.write_report(watch, tmp_path / "watch.html")
    for shown in ((tmp_path / "watch.html").read_text(encoding="utf-8"), watch._repr_html_()):
        assert "&lt;img src=x&gt;" in shown and "<img" not in shown and "\x1b" not in shown
    assert "<img src=x> [red]\\x1b[31m" in text_of(watch) and "\x1b" not in text_of(watch)
