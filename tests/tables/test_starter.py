"""What `lpgame init` proposes."""

import tomllib

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.tables.starter import starter_scenario
from support import loans, real_table

TABLE, SCENARIO = loans(200)


def test_what_is_no_attribute_is_left_out():
    odd_name = 'odd "name"\n\x1b\x9b'
    table = TABLE.assign(
        id=np.arange(200),
        ref=[f"R-{n}" for n in range(200)],
        note=[f"call back on day {n}" for n in range(200)],
        paid=TABLE["status"] == "Fully Paid",
        branch="x",
        opened=pd.date_range("2020-01-01", periods=200).astype(str),
        tags=[["a"]] * 200,
        **{odd_name: TABLE["score"]},
    )
    text = starter_scenario(table, "STATUS", ["charged off"])
    scenario = lg.Scenario(**tomllib.loads(text))
    assert list(scenario.attributes) == [*SCENARIO.attributes, odd_name]
    assert lg.build_game(table, scenario).names[0] == f"score & {odd_name}"
    for name, reason in {"id": "an id", "ref": "an id", "note": "free text", "paid": "a copy of the label"}.items():
        assert f"# {name} is left out: it looks like {reason}" in text
    assert "# opened is left out: it holds dates" in text and "'tags' holds lists" in text
    stakes = [line for line in text.splitlines() if line.startswith(("profit", "bad_share", "miss_cost"))]
    assert len(stakes) == 3 and all("SET THIS" in line for line in stakes)
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("file", "label", "bad", "attributes"),
    [
        ("lending_club_2007_2011.csv.gz", "loan_status", "Charged Off", 15),
        ("german_credit.csv", "rating", "bad", 19),
        ("spambase.csv.gz", "spam", "1", 57),
        ("phishing_websites.csv.gz", "Result", "-1", 30),
    ],
)
def test_real_tables_get_a_usable_scenario(file, label, bad, attributes):
    scenario = lg.Scenario(**tomllib.loads(starter_scenario(real_table(file), label, [bad])))
    game = lg.build_game(real_table(file), scenario)
    assert len(scenario.attributes) == attributes and lg.evaluate(game).auc > 0.6
    assert not any(spec.special for spec in scenario.attributes.values())


def test_only_the_commonest_other_outcome_is_good():
    labels = ["NA"] * 80 + ["Paid"] * 60 + ["Lost"] * 40 + ["Old policy: Lost"] * 15 + ["Late"] * 5
    text = starter_scenario(TABLE.assign(status=labels), "status", ["Lost"])
    assert (tomllib.loads(text)["good"], tomllib.loads(text)["bad_share"]) == (["Paid"], 0.4)
    assert '#   "Old policy: Lost" (15)\n#   "Late" (5)' in text


@pytest.mark.parametrize(
    ("values", "special"),
    [
        ([-9, -8, -7, 0, 1, 2, 5], [-9, -8, -7]),
        ([0, 1, 2, 14, 999], [999]),
        ([-999, 0, 3, 60, 9998, 9999], [-999, 9998, 9999]),
        ([-99.9, 0.5, 1.5, 7.25], [-99.9]),
        ([-1, 0, 1, 2, 3], None),
        ([-9, -5, -2, 0, 3, 8], None),
        ([-1, 1], None),
        ([18, 40, 85, 99], None),
        ([100, 450, 800, 999], None),
    ],
)
def test_special_codes_are_proposed(values, special):
    text = starter_scenario(TABLE.assign(x=np.resize(values, 200)), "status", ["Charged Off"])
    assert tomllib.loads(text)["attributes"]["x"].get("special") == special


@pytest.mark.parametrize(
    ("values", "keys", "remark"),
    [
        ([20_000, 40_000, 60_000, 9e9], {"per_unit": 0.01}, "a lie of 10,000 costs 100"),
        ([0.1, 0.2, 0.35, 0.9], {"per_unit": 2000}, "a lie of 0.1 costs 200"),
        ([0, 1, 1, 2], {"per_unit": 200}, "a lie of 1 costs 200"),
        ([0] * 17 + [400, 1000, 7000], {"per_unit": 0.5}, "a lie of 1,000 costs 500"),
        ([-999] * 4 + [10, 20, 60, 70], {"per_unit": 10, "special": [-999]}, "a lie of 10 costs 100; the special"),
        ([0, 0, 1, 1], {"flat": 200}, None),
        ([0, 0, 1e-320, 2e-320], {"flat": 200}, None),
    ],
)
def test_amounts_get_a_round_price_for_each_unit_by_their_spread(values, keys, remark):
    text = starter_scenario(TABLE.assign(x=np.resize(values, 200)), "status", ["Charged Off"])
    written = tomllib.loads(text)["attributes"]["x"]
    if "per_unit" in keys:
        amounts = [value for value in values if value not in keys.get("special", [])]
        assert (written.pop("min"), written.pop("max")) == (min(amounts), max(amounts)) and written.pop("step") <= 1
    assert written == keys
    (line,) = (line for line in text.splitlines() if line.startswith("x ="))
    assert f"# SET THIS: {remark}" in line if remark else "#" not in line


def test_leading_zeros_mark_codes():
    text = starter_scenario(TABLE.assign(zip=np.resize(["02139", "94110"], 200)), "status", ["Charged Off"])
    assert tomllib.loads(text)["attributes"]["zip"] == {"flat": 200, "categorical": True}


def test_a_mark_that_one_column_lent_to_another_is_written_down():
    table = TABLE.assign(loan=np.resize(["950", "1.200"], 200), rate=np.resize(["4,5", "2"], 200))
    assert tomllib.loads(starter_scenario(table, "status", ["Charged Off"]))["decimal"] == ","
    assert "decimal" not in tomllib.loads(starter_scenario(TABLE, "status", ["Charged Off"]))


def test_columns_that_lenders_may_not_decide_by_are_left_out():
    protected = ["SEX", "CODE_GENDER", "isFemale", "applicant_race1", "Ethnicity", "religion", "MaritalStatus"]
    harmless = ["essex_branch", "grace_period", "mail", "loan status"]
    table = pd.DataFrame({name: ["a", "b", "b"] * 10 for name in protected + harmless}).assign(y=[0, 1] * 15)
    text = starter_scenario(table, "y", "1")
    assert list(tomllib.loads(text)["attributes"]) == harmless
    assert "# MaritalStatus is left out: its name says marital status" in text


def test_the_example_of_a_check_asks_for_its_catch_and_can_be_switched_on():
    name = 'odd\n"name"'
    text = starter_scenario(TABLE[["status"]].assign(**{name: TABLE["score"]}), "status", ["charged off"])
    assert "checks" not in tomllib.loads(text) and "each applicant on whom the check is run" in text
    before, example = text.split("# [[checks]]")
    (check,) = lg.Scenario(**tomllib.loads(before + "[[checks]]" + example.replace("\n# ", "\n"))).checks
    assert (check.catch, list(check.attributes)) == (0.9, [name])


def drawn(**columns):
    """What is proposed for some columns, beside one that is always kept."""
    rows = len(next(iter(columns.values())))
    table = pd.DataFrame(columns).assign(kept=np.resize([*"abc"], rows), y=np.resize([0, 1], rows))
    return tomllib.loads(starter_scenario(table.sample(frac=1, random_state=0), "y", "1"))["attributes"]


@pytest.mark.parametrize("rows", [300, 3000])
def test_an_id_is_known_by_its_numbers_and_amounts_stay(rows):
    random = np.random.default_rng(0)
    ids = {
        "with a check digit": np.arange(5000, 5000 + rows) * 10 + random.integers(10, size=rows),
        "of a sample": random.choice(8 * rows, rows, replace=False),
        "by year": random.choice([2022, 2024], rows) * 10**5 + np.arange(rows),
        "of ten digits": random.choice([1, 2, 9], rows) * 10**9 + random.integers(10**8, size=rows),
        "random": random.integers(10**7, 10**8, rows),
        "hashed": random.integers(-(2**31), 2**31, rows),
    }
    amounts = {f"income {mean}": random.lognormal(mean, 0.5, rows).round() for mean in range(7, 23)}
    amounts |= {"price": random.normal(5e6, 8e5, rows).round(), "limit": random.integers(10**5, 10**6, rows)}
    assert list(drawn(**ids, **amounts)) == [*amounts, "kept"]


@pytest.mark.parametrize(
    ("added", "special"),
    [
        ([365_243] * 200, [365_243]),
        ([-88_888] * 20 + [777_777] * 20 + [888_888] * 9, [-88_888, 777_777, 888_888]),
        ([365_243], None),
        ([365_243] * 2 + [900_000], None),
        ([12_000] * 200, None),
        ([0] * 200, None),
    ],
    ids=["code", "codes", "outlier", "outliers", "cap", "zeros"],
)
def test_a_common_value_far_from_all_others_is_a_code(added, special):
    days = np.random.default_rng(0).integers(1000, 9000, 1000)
    assert drawn(days=[*days, *added])["days"].get("special") == special
