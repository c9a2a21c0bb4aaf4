"""One applicant at a time, and files that stream through `score_file`."""

import csv
import datetime
import math
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import lpgame as lg
from lpgame.tables.applicants import read_applicants
from lpgame.tables.files import delimited

INCOME = lg.Scorecard({"income": {"<2000": 0, "2000+": 10}}, cutoff=10)
CELLS = {
    "amount": [
        *(0.7, 2, -9, -9.0, 1e300, math.inf, -math.inf, np.float32(0.7), np.int64(2), True, Decimal("0.7")),
        *(None, math.nan, pd.NA, "", "NA", "0.7", "2", "-9", "1.200", "1,5", "$2", " 2 ", "٢", "1_0", "none", "x"),
    ],
    "home": ["own", " OWN", "rent", "boat", 1, 1.0, True, "1.0", "01", None, math.nan],
    "day": [datetime.date(2024, 1, 1), pd.Timestamp("2023-12-31 23:00"), "2024-01-01", "01/02/2024", None, pd.NaT],
}


def fitted(closed="left"):
    kinds = [(0.1, "own", "2023-06-01"), (1.5, "rent", "2024-06-01"), (3, "1", "2024-06-01"), (-9, "own", "2023-06-01")]
    table = pd.DataFrame(kinds * 50, columns=list(CELLS)).assign(y=[0, 1, 1, 0] * 50)
    attributes = {
        "amount": {"edges": [0.7, 2], "special": [-9, "none"], "closed": closed},
        "home": {},
        "day": {"edges": [datetime.date(2024, 1, 1)]},
    }
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes=attributes)
    bins = lg.fit_scorecard(
        table, scenario.changed(attributes={n: a | {"fixed": True} for n, a in attributes.items()}), keep=CELLS
    ).bins
    random = np.random.default_rng(0)
    points = {name: random.integers(1, 40, len(each.labels)).tolist() for name, each in bins.items()}
    return lg.Scorecard(points, 70, bins=bins, unseen_points={"amount": 0, "home": 0})


@pytest.mark.parametrize("closed", ["left", "right"])
@pytest.mark.parametrize("settings", [None, lg.Scenario(label="y", bad=1, profit=1, attributes={"x": {}}, decimal=",")])
def test_one_applicant_is_decided_as_a_table_of_one_row_is(closed, settings):
    card, usual = fitted(closed), {"amount": 1, "home": "own", "day": "2024-03-01"}
    for applicant in (usual | {name: cell} for name, cells in CELLS.items() for cell in cells):
        try:
            expected = card.decide(pd.DataFrame([applicant]), settings).iloc[0].to_dict()
        except lg.LpgameError as error:
            with pytest.raises(lg.LpgameError) as refusal:
                card.decide(applicant, settings)
            assert str(refusal.value) == str(error)
            continue
        assert card.decide(applicant, settings) == card.decide(pd.Series(applicant), settings) == expected
        assert card.score(applicant, settings) == expected["points"]
        assert card.approves(applicant, settings) is (expected["decision"] == "approve")


def test_an_applicants_names_are_matched_as_columns_are():
    assert INCOME.score({" Income": 2500, "id": 1}) == 10 == pickle.loads(pickle.dumps(INCOME)).score({"income": 2000})
    for applicant, message in [
        ({"wage": 1}, "no column 'income'"),
        ({"income": [1, 2]}, "holds lists"),
        (pd.Series([1, 2], ["income"] * 2), "2 columns named"),
    ]:
        with pytest.raises(lg.LpgameError, match=message):
            INCOME.score(applicant)


def test_minus_infinity_declines_one_applicant_even_beside_plus_infinity():
    card = lg.Scorecard({"a": {"x": math.inf, "y": 0}, "b": {"x": -math.inf, "y": 0}}, cutoff=0)
    assert card.score({"a": "x", "b": "x"}) == -math.inf


def test_unknown_values_are_logged(caplog):
    card, applicant = fitted(), {"amount": 1, "home": "boat", "day": "2024-03-01"}
    card.score(applicant | {"home": "own"})
    card.score(applicant)
    card.score(pd.DataFrame([applicant] * 3))
    assert [message.rsplit(": ", 1)[1] for message in caplog.messages] == ["1 in 'home'.", "3 in 'home'."]


@pytest.fixture
def scored(tmp_path, monkeypatch):
    """Scores a text in many small blocks, and gives the counts and the rows written."""
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 400)

    def score(text, card=INCOME, **settings):
        (tmp_path / "new.csv").write_text(text, newline="")
        counts = lg.score_file(tmp_path / "new.csv", card, tmp_path / "out.csv", **settings)
        with (tmp_path / "out.csv").open(newline="") as file:
            return counts, list(csv.DictReader(file))

    return score


def test_blocks_give_what_the_whole_table_does(scored):
    random = np.random.default_rng(0)
    notes = ["plain", 'say "hi"', "a, b", "two\nlines", "=1+1", "-5", "", "007"]
    table = pd.DataFrame({"income": random.integers(1000, 3000, 300), "note": random.choice(notes, 300)})
    counts, rows = scored(table.to_csv(index=False))
    assert (counts["rows"], counts["approved"], counts["notes"]) == (300, (table["income"] >= 2000).sum(), [])
    assert [row["decision"] for row in rows] == INCOME.decide(table)["decision"].tolist()
    assert [row["note"] for row in rows] == table["note"].replace("=1+1", "'=1+1").tolist()


def test_an_error_names_the_row_of_the_file_and_leaves_no_output(scored, tmp_path):
    with pytest.raises(lg.LpgameError, match="data row 201 has 'lots'"):
        scored("id,income\n" + "1,2500\n" * 200 + "2,lots\n")
    assert [each.name for each in tmp_path.iterdir()] == ["new.csv"]


def test_unknown_values_are_counted_and_a_recoded_column_is_refused(scored):
    def text(unknown):
        return "amount,home,day\n" + "1,O,2024-01-01\n" * unknown + "1,own,2024-01-01\n" * (40 - unknown)

    assert scored(text(20), fitted())[0]["unknown"] == {"home": 20}
    with pytest.raises(lg.LpgameError, match="'home' in 21 of 40 rows"):
        scored(text(21), fitted())
    assert scored(text(40), fitted(), accept_unknown=True)[0]["unknown"] == {"home": 40}


@pytest.mark.parametrize(
    "text",
    [
        'id,income,note\n1,2500,ok\n2,2600,"big tv\n3,1700,ok\n4,1800,screen 5"\n',
        'id,income,note\n1,2500,ok\n2,2600,"big tv\n3,1700,ok\n',
        'id,note,income\n1,ok,2500\n2,"big,2600\n3,"ok",1700\n',
        'note;income\r\n"big;2600\r\nsmall";1700\r\n',
    ],
)
def test_a_stray_quote_loses_no_row(scored, text):
    with pytest.raises(lg.LpgameError, match="swallows the next"):
        scored(text)


def test_free_text_of_several_lines_is_no_stray_quote(scored):
    _, rows = scored('income,address\n2500,"12 Main St\nSpringfield, IL"\n100,"Dear Sir,\nthanks,\nbye"\n')
    assert [row["points"] for row in rows] == ["10", "0"]


def test_a_space_may_stand_before_a_quote(scored):
    _, rows = scored('"id", "income", "note"\n1, "2500", "5"" screen"\n')
    assert (rows[0]["points"], rows[0]["note"]) == ("10", '5" screen')


def test_a_decimal_mark_that_the_file_contradicts_is_asked_for(scored, tmp_path):
    (tmp_path / "old.csv").write_text("income,y\n" + "2500.50,0\n1500.25,1\n" * 20)
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={"income": {"fixed": True, "edges": [2000]}})
    card, text = lg.fit_scorecard(tmp_path / "old.csv", scenario), "income;rate;y\n2.500;3,5;0\n950;7,1;1\n"
    assert [row["decision"] for row in scored(text, card, decimal=",")[1]] == ["approve", "decline"]
    for read in (
        lambda: scored(text, card),
        lambda: card.score(tmp_path / "new.csv"),
        lambda: lg.fit_scorecard(tmp_path / "old.csv", scenario, test=tmp_path / "new.csv"),
    ):
        with pytest.raises(lg.LpgameError, match="other numbers in this file have ','"):
            read()


def test_parquet_keeps_its_types_and_becomes_plain_text(tmp_path):
    table = pa.table(
        {
            "id": pa.array([2**62 + 1, None]).dictionary_encode(),
            "income": [12345678901.0, math.nan],
            "day": [datetime.date(2024, 1, 2), None],
            "tags": [[1], []],
        }
    )
    parquet.write_table(table, tmp_path / "t.parquet")
    card = lg.Scorecard({"income": {"<2000": 0, "2000+": 10, "(empty)": -1}}, cutoff=10)
    for out in ("out.csv", "out.parquet"):
        lg.score_file(tmp_path / "t.parquet", card, tmp_path / out)
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == [
        f"{2**62 + 1},12345678901,2024-01-02,[1],10,approve,,,,",
        ",,,[],-1,decline,income,,,",
    ]
    written = parquet.read_table(tmp_path / "out.parquet").to_pylist()[0]
    assert (written["id"], written["day"], written["points"]) == (2**62 + 1, datetime.date(2024, 1, 2), 10)


@pytest.mark.parametrize("text", ["id,income\n", "id,income", 'New loans\r\n\r\n"id";"income"'])
def test_a_file_without_rows_gives_a_header(scored, tmp_path, text):
    counts, rows = scored(text)
    assert (counts["rows"], rows, len(INCOME.score(tmp_path / "new.csv"))) == (0, [], 0)
    assert (tmp_path / "out.csv").read_text().startswith("id,income,points,decision,reason_1")


def test_a_code_that_the_fit_never_met_is_counted_as_unknown(scored, tmp_path):
    table = pd.DataFrame({"late": [0, 1, 98] * 30, "y": [0, 1, 1] * 30})
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={"late": {"fixed": True, "special": [96, 98]}})
    lg.fit_scorecard(table, scenario).write(tmp_path / "card.json")
    assert scored("late\n0\n96\n98\n", lg.Scorecard.read(tmp_path / "card.json"))[0]["unknown"] == {"late": 1}


def test_numbers_beyond_a_tables_ranges_are_counted_as_unknown(scored):
    card = lg.Scorecard({"age": {"[18,30)": 5, "[30,120)": 15}}, cutoff=10)
    counts, rows = scored("age\n17\n18\n40\n", card)
    assert counts["unknown"] == {"age": 1} and [row["points"] for row in rows] == ["5", "5", "15"]


def test_rows_near_a_rounded_edge_are_counted_even_after_saving(scored, tmp_path):
    labels = ["(-inf, 0.35)", "[0.35, inf)", "Special", "Missing"]
    table = pd.DataFrame({"Variable": "dti", "Bin": labels, "Points": [10, 0, 0, 0]})
    lg.Scorecard(table, cutoff=5, special=[-9]).write(tmp_path / "card.json")
    counts, _ = scored("dti\n0.344\n0.346\n0.354\n0.356\n", lg.Scorecard.read(tmp_path / "card.json"))
    assert counts["near_rounded_edges"] == {"dti": 2}


@pytest.mark.parametrize(
    "far",
    [
        pa.array([0, 0, 2**63 - 1], pa.timestamp("us")),
        pa.array([0, None, 1 - 2**63], pa.timestamp("us", "UTC")),
        pa.array([0, 0, 2**31 - 1], pa.date32()),
        pa.array([0, 0, 3_000_000], pa.date32()),
    ],
)
def test_a_time_that_python_cannot_hold_is_passed_on_or_an_odd_cell(tmp_path, far):
    nested = pa.StructArray.from_arrays([far], ["end"])
    table = pa.table({"income": [1, 2000, 2000], "day": far, "term": nested, "y": [1, 0, 0]})
    parquet.write_table(table, tmp_path / "t.parquet")
    assert lg.score_file(tmp_path / "t.parquet", INCOME, tmp_path / "out.csv")["approved"] == 2
    days = pd.read_csv(tmp_path / "out.csv")["day"]
    assert days[0].startswith("1970-01-01") and days.notna()[2]
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={"income": {}})
    assert len(read_applicants(table.drop_columns("term"), scenario, every_column=True).is_bad) == 3
    with pytest.raises(lg.LpgameError, match="'day' holds dates, but data row 3"):
        lg.build_game(table, scenario.changed(attributes={"day": {}}))


def test_a_card_that_knows_na_and_no_empty_cell_gives_rs_na_its_points(scored):
    table = pd.DataFrame({"home": ["own", "NA"] * 40, "y": [1, 0] * 40})
    card = lg.fit_scorecard(table, lg.Scenario(label="y", bad=1, profit=1, attributes={"home": {"fixed": True}}))
    counts, _ = scored('"id","home"\n1,NA\n2,"NA"\n3,""\n', card)
    assert (counts["approved"], counts["unknown"]) == (2, {"home": 1})
