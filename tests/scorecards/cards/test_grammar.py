"""One grammar reads the levels of every points table. All data are made up."""

import csv
import itertools
import math

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.scorecards.cards.labels import Span, unlisted_levels
from lpgame.tables.columns.cells import Cells
from lpgame.tables.columns.reading import Reading

HEADERS = [("attribute", "level", "points"), ("VARIABLE", "Bin", "points"), ("Characteristic", "Attribute", "Score")]
TOAD = ("name", "value", "score")


def card_of(labels, header=HEADERS[1], **keys):
    """The levels have 10, 20, 30 and so on points."""
    return lg.Scorecard(
        pd.DataFrame([("x", each, 10 * at) for at, each in enumerate(labels, 1)], columns=header), 0, **keys
    )


def scores(card, cells):
    return card.score(pd.DataFrame({"x": cells})).tolist()


def table_of(counts):
    rows = [(value, y) for value, pair in counts.items() for y in (0, 1) for _ in range(pair[y])]
    return pd.DataFrame(rows, columns=["x", "y"])


def scenario_of(entry, **keys):
    return lg.Scenario(label="y", bad=1, profit=100, attributes={"x": entry}, **keys)


@pytest.mark.parametrize(
    ("span", "labels"),
    [
        (Span(-3, 5), ["[-3,5)", "[-3.0 ~ 5.0)", "[-3; 5[", "-3 to <5", "-3 <= X < 5", ">=-3 and <5", "[-3e0 - 5)"]),
        (Span(3, 5, "right"), ["(3, 5]", "]3,5]", ">3 to 5", "3<x≤5"]),
        (Span(3, 5, "both"), ["[3,5]", "3-5", "3 TO 5", "3..5", "3~5"]),
        (Span(-math.inf, 3), ["<3", "[-Inf,3)", "(-∞, 3)", "... < 3"]),
        (Span(3, math.inf), ["3+", ">= 3", "[3, +inf]"]),
        (Span(3, math.inf, "right"), [">3", "(3,inf)"]),
        (None, ["5-3", "[3,3)", "3,5", "<1,000", "nan", "rent", "2023-02-01"]),
    ],
)
def test_ways_to_write_a_range(span, labels):
    assert [Span.of(label) for label in labels] == [span] * len(labels)


@pytest.mark.parametrize("header", [*HEADERS, TOAD])
@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["[30,50)", "[18,30)", "(other)"], {17: 30, 18: 20, 30: 10, 50: 30, None: 30}),
        (["[30,50]", "[18,30)"], {17: 10, 18: 20, 50: 10, 51: 10}),
        (["0", "1", "2+", "else"], {-9: 40, 0: 10, 1: 20, 8: 30}),
        (["0", "(0,5]", ">5", "else"], {-1: 40, 0: 10, 0.5: 20, 5: 20, 6: 30}),
        (["<0", "0", ">0"], {-0.5: 10, 0: 20, 0.5: 30}),
        (["<400", "400-900", ">900", "N/A"], {399: 10, 400: 20, 900: 20, 900.5: 30, None: 40}),
        (["<=25", "26-35", "36+", "-9"], {25: 10, 26: 20, 35: 20, 36: 30, -9: 40, -8: 10}),
        (["18-25", "26-35", "else"], {"18-25": 10, "26-35": 20, "35": 20, "36": 30}),
        (["[-inf,1)%,%missing", "[1,inf)"], {0: 10, None: 10, 1: 20}),
        (["any", "code -9", "(other)"], {7: 10, -9: 20}),
        (["a, b", "{c; d}", "['e' 'f']", "Missing"], {"b": 10, "a, b": 10, "c": 20, "f": 30, None: 40, "missing": 40}),
        (["Paris, TX", "Austin, TX", "[none]"], {"Paris, TX": 10, "Austin, TX": 20, "[none]": 30}),
        (["12-345", "12-346"], {"12-345": 10, "12-346": 20}),
        (["1, 4", "2; 3", "5", "else"], {1: 10, 4: 10, 3: 20, 5: 30, 6: 40}),
        (["1,4", "2,3,6"], {1: 10, 4: 10, 6: 20}),
        (["-9, -8", "0, 1", "2+"], {-9: 10, -8: 10, 0: 20, 1: 20, 2: 30}),
        (["own, _MISSING_", "a;b,c", "else"], {"own": 10, None: 10, "NA": 10, "a;b": 20, "c": 20, "d": 30}),
        (["own", "missing"], {"NA": 20, None: 20}),
        (["NA", "EU", "(empty)"], {"NA": 10, None: 30}),
        (["a%,%b", "yes, often", "else"], {"b": 10, "yes, often": 20, "yes": 30}),
        (["01: <3", "02. 3 to <9", "03) 9+", "04: Missing"], {2: 10, 3: 20, 9: 30, None: 40}),
        (["a. [0, 3)", "b. [3, 9]"], {0: 10, 3: 20}),
        (["[-inf, 4.0) | Missing", "[4.0, inf)"], {1: 10, None: 10, 4: 20}),
        (["<4", "missing or 4+"], {1: 10, None: 20, 4: 20}),
        (["≤ 800", "(800, 12,500]", "> 12,500"], {800: 10, 12_500: 20, 12_501: 30}),
        (["<20.000", "20.000-1.000.000", ">1.000.000"], {19_999: 10, 20_000: 20, 1_000_001: 30}),
        (["<$1,000", "$1,000+"], {999: 10, 1000: 20}),
        (["<1 000", "1 000+"], {999: 10, 1000: 20}),
        (["<2,5%", "2,5% - 30%", ">30%", "."], {"2%": 10, "2.5%": 20, "31%": 30, None: 40}),
    ],
)
def test_levels_hold_what_they_say_under_any_header(labels, expected, header, tmp_path):
    card = card_of(labels, header)
    card.write(tmp_path / "card.csv")
    for each in (card, lg.Scorecard.read(tmp_path / "card.csv")):
        assert scores(each, list(expected)) == list(expected.values())


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (["<400", "400,900", ">900"], "'400,900' cannot be read"),
        (["<1,000", "1,000+", "(other)"], "'<1,000', '1,000\\+' cannot be read"),
        (["<2 years", "2+ years", "(other)"], "'<2 years'"),
        (["[0,5]", "[5,9]"], "overlap"),
        (["[0,5)", "(5,9]"], "leave a gap"),
        (["<5", "(-inf,5)", "5+"], "twice"),
        (["a, b", "b, c", "else"], "'b' is in two"),
    ],
)
def test_a_doubtful_level_is_refused_by_name(labels, words, header):
    with pytest.raises(lg.LpgameError, match=words):
        scores(card_of(labels, header), [1])


@pytest.mark.parametrize("name", ["YEARS", "years (job)", "age 2"])
def test_ranges_may_name_their_column(name):
    labels = [f"{name}< 3, _MISSING_", f"3<= {name}< 6", f"{name} >= 6 and {name} < 9", f"9<= {name.upper()}"]
    card = lg.Scorecard(pd.DataFrame({"feature": name, "bin": labels, "points": [1, 2, 3, 4]}), 0)
    assert card.score(pd.DataFrame({name: [None, 2, 3, 6, 9]})).tolist() == [1, 1, 2, 3, 4]


@pytest.mark.parametrize("base", ["basepoints", "intercept"])
def test_base_points_leave_groups_and_else_as_they_are(base):
    rows = [(base, None, 400), ("x", "own, mortgage", 30), ("x", "rent", 10), ("x", "else", 5)]
    card = lg.Scorecard(pd.DataFrame(rows, columns=["variable", "bin", "points"]), 0)
    assert scores(card, ["own", "rent", "boat"]) == [430, 410, 405]


def test_a_peers_categories_may_look_like_ranges_but_take_no_numbers():
    rows = [("basepoints", None, 100), ("x", "<0", 1), ("x", "0<=X<200%,%no account", 2)]
    card = lg.Scorecard(pd.DataFrame(rows, columns=["variable", "bin", "points"]), 0)
    assert scores(card, ["<0", "no account", None]) == [101, 102, 100]
    with pytest.raises(lg.LpgameError, match="no points for '50'"):
        scores(card, [50])


@pytest.mark.parametrize("header", [("variable", "bin", "points"), ("name", "value", "score")])
@pytest.mark.parametrize("labels", [["<400 EUR", "400+ EUR"], ["under 25 years", "25 years or more"]])
def test_ranges_in_words_never_give_numbers_a_peers_points_for_new_values(labels, header):
    card = lg.Scorecard(
        pd.DataFrame([("basepoints", None, 0), ("x", labels[0], 1), ("x", labels[1], 2)], columns=header), 0
    )
    assert scores(card, labels) == [1, 2]
    with pytest.raises(lg.LpgameError, match="no points for '50'"):
        scores(card, [50])


def test_numbers_beyond_the_ranges_are_marked():
    bins = card_of(["[18,30)", "[30,50)"]).bins["x"]
    assert [bins.labels[level] for level in unlisted_levels(bins)] == ["<18 (other)", "50+ (other)"]


@pytest.mark.parametrize("cells", [[20, 30], ["18-25", "26-35"]])
def test_a_card_with_finite_ends_is_attacked(cells):
    table = table_of({cells[0]: (1, 3), cells[1]: (3, 0)})
    card = lg.Scorecard(pd.DataFrame({"variable": "x", "bin": ["18-25", "26-35"], "points": [0, 10]}), 10)
    attack = lg.frozen_attack(table, scenario_of({"flat": 7}), card)
    assert (attack.initial_miss_rate, attack.costs.tolist()) == (0, [7, 7, 7])


def test_rows_near_a_rounded_edge_are_counted():
    numbers = np.array([0.324, 0.326, 0.33, 0.334, 0.336, -9, np.nan])
    rounded = card_of(["(-inf, 0.33)", "[0.33, inf)", "Special", "Missing"], special=[-9])
    column = Reading("numbers").read(Cells("x", pd.Series(numbers)))
    assert rounded.bins["x"].near_rounded_edges(column) == 3
    assert card_of(["[-inf,0.33)", "[0.33,inf)"]).bins["x"].near_rounded_edges(column) == 0


ARREARS = table_of({0: (390, 10), 1: (40, 10), 2: (18, 42)})


@pytest.fixture(scope="module")
def fitted():
    return lg.fit_scorecard(ARREARS, scenario_of({"fixed": True, "special": [96], "edges": [1, 2]}, miss_cost=10))


def test_a_fitted_cards_labels_say_all_and_an_unmet_code_gets_the_fewest_points(fitted):
    points = fitted.points["x"]
    assert list(points) == ["<1", "1 to <2", "2+", "code 96"]
    assert points["code 96"] == min(points.values()) < points["1 to <2"]


@pytest.mark.parametrize("labels", [["0", "1", "2"], ["<1", "1 to <2", "2+"], ["(-inf,1)", "[1,2)", ">=2"]])
def test_a_scenarios_levels_answer_to_their_values_and_their_ranges(labels):
    card = lg.Scorecard({"x": dict(zip(labels, [9, 5, 0], strict=True))}, 5)
    assert lg.frozen_attack(ARREARS, scenario_of({"fixed": True}), card).miss_rate == pytest.approx(20 / 62)


def test_a_fitted_card_meets_a_profit_by_level(fitted):
    scenario = scenario_of({"fixed": True}).changed(profit={"x": [1, 2, 3]})
    card = lg.fit_scorecard(ARREARS, scenario)
    assert lg.frozen_attack(ARREARS, scenario, card).error == pytest.approx(
        np.mean(card.approves(ARREARS) == ARREARS["y"])
    )


@pytest.mark.parametrize(("old", "new"), [("2+", "3+"), ("<1", "<=1"), ("code 96", "code 97")])
def test_an_edited_label_is_refused_beside_the_bins(fitted, old, new, tmp_path):
    path = tmp_path / "card.csv"
    fitted.write(path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(lg.LpgameError, match="was edited"):
        lg.Scorecard.read(path)


def test_an_edited_label_moves_the_edge_without_the_bins(fitted, tmp_path):
    path = tmp_path / "card.csv"
    fitted.write(path)
    pd.read_csv(path).drop(columns="bins").replace({"1 to <2": "1 to <4", "2+": "4+"}).to_csv(path, index=False)
    assert scores(lg.Scorecard.read(path), [0, 3, 4, 96]) == scores(fitted, [0, 1, 2, 96])


# By tool: its header, and how it writes a range, its infinity, a group, and empty cells.
LAYOUTS = {
    "optbinning": (["Variable", "Bin", "Points"], "[{}, {})", "inf", lambda own: str(np.array(own)), "Missing"),
    "scorecardpy": (["variable", "bin", "points"], "[{},{})", "inf", "%,%".join, "missing"),
    "r": (["variable", "bin", "points"], "({},{}]", " Inf", "%,%".join, "missing"),
    "toad": (["name", "value", "score"], "[{} ~ {})", "inf", ",".join, "nan"),
    "plain": (["Feature", "Range", "Score"], "{} < x <= {}", "inf", ", ".join, "NULL"),
}


@pytest.mark.parametrize(("tool", "seed"), list(itertools.product(LAYOUTS, range(12))))
def test_a_random_card_scores_alike_in_each_layout_or_is_refused(tool, seed, tmp_path):
    random = np.random.default_rng(seed)
    header, form, infinity, joined, missing = LAYOUTS[tool]
    edges = np.sort(random.choice(4000, random.integers(2, 6), replace=False) - 2000) / 10.0 ** random.integers(8)
    ends = [f"-{infinity.strip()}", *map(str, edges), infinity]
    ranges = [form.format(low, high) for low, high in itertools.pairwise(ends)]
    words = random.permutation(["own", "with parents", "Zürich", "a/b", "it's", "x1", "other"]).tolist()
    groups = [words[:1], words[1:4], words[4:]]
    by_range, by_group = (random.integers(-400, 400, len(each) + 1) / 4 for each in (ranges, groups))
    if tool == "optbinning":
        ranges[0] = "(" + ranges[0][1:]

    is_damaged = seed % 4 == 3
    base = 500 if tool in ("scorecardpy", "r") else 0
    lines = [["basepoints", "NA", base]] if base else []
    for name, labels, points in (("x", ranges, by_range), ("y", list(map(joined, groups)), by_group)):
        lines += [[name, label, each] for label, each in zip(labels, points, strict=False)]
        lines += [[name, "Special", 0]] * (tool == "optbinning") + [[name, missing, points[-1]]]
    if is_damaged:
        lines = [line for line in lines if line[1] != ranges[1]]
    separator = ",;\t|"[random.integers(4)]
    if separator == ";":
        lines = [[name, label, str(points).replace(".", ",")] for name, label, points in lines]
    header = [random.choice([str.lower, str.upper, str])(name) for name in header]
    order = random.permutation(3)
    with (tmp_path / "card.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([line[at] for at in order] for line in [header, *lines])

    special = [] if tool == "optbinning" else None
    if is_damaged:
        with pytest.raises(lg.LpgameError, match=r"edges of 'x'.*leave a gap"):
            lg.Scorecard.read(tmp_path / "card.csv", 0, special=special)
        return
    of_x = {None: by_range[-1]}
    for number in [*edges, *np.nextafter(edges, -np.inf), *np.nextafter(edges, np.inf)]:
        of_x[number] = by_range[sum(edges <= number if form.startswith("[") else edges < number)]
    of_y = {None: by_group[-1]} | {word: each for own, each in zip(groups, by_group, strict=False) for word in own}
    if tool != "plain":  # each tool has its rule for a new category
        of_y["new"] = {"optbinning": by_group[-1], "toad": by_group.min()}.get(tool, 0)
    cells = list(itertools.product(of_x, of_y))
    found = lg.Scorecard.read(tmp_path / "card.csv", 0, special=special).score(pd.DataFrame(cells, columns=["x", "y"]))
    assert found.tolist() == [base + of_x[x] + of_y[y] for x, y in cells]


def test_an_attribute_in_two_spellings_is_refused(tmp_path):
    text = 'variable,bin,points\nincome,"[-inf,2000)",5\n \n{},"[2000,inf)",15\n'
    (tmp_path / "card.csv").write_text(text.format("income"))
    assert lg.Scorecard.read(tmp_path / "card.csv", cutoff=0).score({"income": 2500}) == 15
    (tmp_path / "card.csv").write_text(text.format("INCOME"))
    with pytest.raises(lg.LpgameError, match="'income' and 'INCOME'"):
        lg.Scorecard.read(tmp_path / "card.csv", cutoff=0)


def test_toad_takes_an_empty_cell_without_a_bin_for_minus_one():
    card = card_of(["[-inf ~ -1)", "[-1 ~ 5)", "[5 ~ inf)"], header=["name", "value", "score"])
    assert scores(card, [None, -1, -2]) == [20, 20, 10]
