"""Whatever the scenario and the table: a sound result or one of our errors, never another exception."""

import contextlib
import json

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lpgame as lg
from support import ROOT, assert_invariants

SEEDED = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
NUMBERS = st.sampled_from([0, 1, 2, 3, 7, -7, 0.5, 1e-9, 1e12, 1e300, float("inf"), float("nan")])
WORDS = st.sampled_from(
    ["a", "A ", "b", "", "NA", "None", "1,200", "5%", "$3", "1,5", "true", "(empty)", "code -7", "\x1b[31m"]
)
PRICES = st.sampled_from([0, 0.1, 0.5, 3, 1e15, float("inf")])
ASIDES = st.fixed_dictionaries(
    {}, optional={"at": st.sampled_from(["top", "bottom"]), "enter": PRICES, "leave": PRICES}
)
RATES = PRICES | st.fixed_dictionaries({"up": PRICES, "down": PRICES})
COSTS = (
    st.sampled_from([{}, {"fixed": True}])
    | st.dictionaries(st.sampled_from(["per_level", "per_unit"]), RATES, max_size=1)
    | st.fixed_dictionaries({"flat": PRICES})
)
LEVELS = st.sampled_from(
    [{}, {}, {"bins": 1}, {"bins": 3}, {"edges": [0.5, 2]}, {"categorical": True}, {"order": ["a", ["b", "NA"]]}]
)
EXTRAS = st.fixed_dictionaries(
    {},
    optional={
        "missing": ASIDES,
        "special": st.lists(
            st.builds(lambda aside, value: aside | {"value": value}, ASIDES, NUMBERS | WORDS), max_size=2
        ),
    },
)
SPECS = st.builds(lambda *parts: {key: value for part in parts for key, value in part.items()}, COSTS, LEVELS, EXTRAS)
STAKES = st.fixed_dictionaries(
    {"profit": st.sampled_from([1, 1, 0, 1e9])},
    optional={
        "bad_share": st.sampled_from([0.5, 1e-6, 0.999]),
        "margin": st.sampled_from([1e-7, 0.001]),
        "strategic_share": st.sampled_from([1e-6, 0.5]),
        "pay": st.just("on_pass"),
    },
)


@st.composite
def tables(draw):
    rows = draw(st.integers(2, 12))
    kinds = st.sampled_from([NUMBERS, NUMBERS, st.integers(0, 3), WORDS, NUMBERS | WORDS | st.none()])
    columns = {name: draw(st.lists(draw(kinds), min_size=rows, max_size=rows)) for name in "uv"}
    return pd.DataFrame(
        columns | {"y": [0, 1, *draw(st.lists(st.sampled_from([0, 1, None]), min_size=rows - 2, max_size=rows - 2))]}
    )


@settings(SEEDED, max_examples=150)
@given(tables(), SPECS, SPECS, STAKES)
def test_small_tables(table, first, second, stakes):
    with contextlib.suppress(lg.LpgameError):
        game = lg.build_game(table, lg.Scenario(label="y", bad=1, attributes={"u": first, "v": second}, **stakes))
        result = lg.solve(game, effort=0.1)
        assert_invariants(result)
        assert result.gain >= lg.evaluate(game).gain - 1e-9 * game.money_scale


@settings(SEEDED, max_examples=25)
@given(tables(), COSTS, COSTS, STAKES)
def test_audits_of_small_tables(table, first, second, stakes):
    with contextlib.suppress(lg.LpgameError):
        audit = lg.audit(table, lg.Scenario(label="y", bad=1, attributes={"u": first, "v": second}, **stakes), folds=2)
        assert sum(json.loads(json.dumps(lg.audit_data(audit), allow_nan=False))["rows"].values()) == len(table)
        assert "\x1b" not in lg.audit_text(audit)


STORED = (ROOT / "tests" / "scenarios" / "version1.toml").read_text().split()
SCRAPS = st.sampled_from(
    ["", "-1", "nan", "inf", "true", '"x"', "[]", "{}", "[[1]]", "{a=1}", "1979-05-27", "1e400", "self", "\n", "\0"]
)


@settings(SEEDED, max_examples=400)
@given(st.sampled_from(STORED), SCRAPS)
def test_damaged_scenario_files(tmp_path, word, scrap):
    text = (ROOT / "tests" / "scenarios" / "version1.toml").read_text()
    (tmp_path / "s.toml").write_text(text.replace(word, scrap + "," * word.endswith(",")))
    try:
        scenario = lg.Scenario.read(tmp_path / "s.toml")
    except lg.LpgameError as error:
        assert "s.toml" in str(error)
    else:
        assert scenario.changed() == scenario
