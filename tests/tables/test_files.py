"""A table as people really save it gives the clean table's game, or an error that names the cure."""

import gzip
import tomllib

import numpy as np
import pandas as pd
import pytest

import lpgame as lg
from lpgame.tables.rows import load_rows
from lpgame.tables.starter import starter_scenario
from support import assert_same_game, loans, real_table

TABLE, SCENARIO = loans(200)
CLEAN, CSV = lg.build_game(TABLE, SCENARIO), TABLE.to_csv(index=False)


def formatted(column, pattern, table=TABLE):
    return table.assign(**{column: table[column].map(pattern.format, na_action="ignore")})


TEXTS = {
    "plain": CSV,
    "semicolons": TABLE.to_csv(index=False, sep=";"),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "thousands points": formatted("income", "{:_.0f}").to_csv(index=False, sep=";", decimal=",").replace("_", "."),
    "byte-order mark": "\ufeff" + CSV,
    "windows lines": CSV.replace("\n", "\r\n"),
    "old mac lines": CSV.replace("\n", "\r"),
    "empty rows": "\n" + CSV.replace("\n", "\n\n,,,,\n", 5) + "\n\n",
    "title": "Loans of 2026\n\n" + CSV,
    "padded title": "Loans of 2026,,,,\n,,,,\n" + CSV,
    "spaces": CSV.replace(",", " , "),
    "letter case": CSV.upper(),
    "percent": formatted("usage", "{}%").to_csv(index=False),
    "dollars": formatted("income", "${:,.0f}").to_csv(index=False),
    "thousands commas": formatted("income", "{:,.0f}").to_csv(index=False),
    "NA for empty numbers": TABLE.to_csv(index=False, na_rep="NA"),
    "index column": TABLE.to_csv(),
    "shuffled": TABLE.sample(frac=1, random_state=0).to_csv(index=False),
}


@pytest.mark.parametrize("variant", TEXTS)
def test_text_variants(variant, tmp_path):
    (tmp_path / "t[1]*.csv").write_bytes(TEXTS[variant].encode())
    assert_same_game(lg.build_game(tmp_path / "t[1]*.csv", SCENARIO), CLEAN)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.csv.gz", lambda path: path.write_bytes(gzip.compress(CSV.encode()))),
        ("t.tsv.gz", lambda path: TABLE.to_csv(path, sep="\t", index=False)),
        ("t.parquet", lambda path: TABLE.astype({"home": "category"}).to_parquet(path)),
        ("t.XLSX", lambda path: TABLE.to_excel(path, index=False, startrow=3, startcol=1, engine="openpyxl")),
    ],
)
def test_other_formats(name, write, tmp_path):
    write(tmp_path / name)
    assert_same_game(lg.build_game(tmp_path / name, SCENARIO), CLEAN)


@pytest.mark.parametrize(
    "table",
    [
        TABLE.convert_dtypes(),
        TABLE.convert_dtypes(dtype_backend="pyarrow"),
        TABLE.astype("category"),
        TABLE.astype(object),
        TABLE.astype("string"),
        TABLE.set_axis([7] * 200),
        TABLE.set_axis(pd.MultiIndex.from_product([range(100), ["a", "b"]])),
    ],
)
def test_any_dataframe_and_it_is_never_changed(table):
    before = table.copy(deep=True)
    assert_same_game(lg.build_game(table, SCENARIO), CLEAN)
    pd.testing.assert_frame_equal(table, before)


def test_none_and_na_are_categories():
    assert CLEAN.attribute("home").levels == ("NA", "None", "Own", "Rent")


@pytest.mark.parametrize("written", [(0, 1), (0.0, 1.0), (False, True), ("false", " TRUE"), ("0", "1.0")])
@pytest.mark.parametrize("bad", [1, 1.0, True, "true"])
def test_labels_as_numbers_or_truth(written, bad):
    table = TABLE.assign(status=[written[label == "Charged Off"] for label in TABLE["status"]])
    assert_same_game(lg.build_game(table, SCENARIO.changed(bad=[bad])), CLEAN)


@pytest.mark.parametrize(
    ("content", "words", "cure"),
    [
        (
            CSV.replace("\n6", "\nabout 6", 1).encode(),
            "'score' holds numbers, but data row . has 'about 6.*categorical",
            None,
        ),
        (CSV.replace("Own", "Öwn").encode("latin-1"), "encoding", {"encoding": "latin-1"}),
        (CSV.encode("utf-16"), "encoding", {"encoding": "utf-16"}),
        ((CSV + "Total: 200 loans\n").encode(), "rows differ in length", None),
        (CSV.replace("home", "score").encode(), "2 columns named 'score'", None),
        (b"", "empty", None),
    ],
)
def test_what_cannot_be_read_is_named(content, words, cure, tmp_path):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(lg.LpgameError, match=words):
        lg.build_game(tmp_path / "t.csv", SCENARIO)
    if cure:
        assert lg.evaluate(lg.build_game(tmp_path / "t.csv", SCENARIO.changed(**cure))).gain == pytest.approx(
            lg.evaluate(CLEAN).gain
        )


def test_an_ambiguous_comma_asks_for_the_setting():
    table, scenario = (
        pd.DataFrame({"x": ["1,200", "950"], "y": [0, 1]}),
        lg.Scenario(label="y", bad=1, profit=1, attributes={"x": {}}),
    )
    with pytest.raises(lg.LpgameError, match=r"'1,200'.*Set decimal"):
        lg.build_game(table, scenario)
    assert [lg.build_game(table, scenario.changed(decimal=mark)).attributes[0].levels for mark in ".,"] == [
        ("950", "1200"),
        ("1.2", "950"),
    ]


def test_every_row_left_out_is_counted():
    extra = pd.DataFrame({"status": ["Current", "Current", None, "status"], "score": ["?", 700, 700, "score"]})
    table = pd.concat([TABLE, extra])
    audit = lg.audit(table, SCENARIO.changed(good=["Fully Paid"], attributes={"score": {"fixed": True}}), folds=0)
    assert (audit.rows.good + audit.rows.bad, audit.rows.left_out_by_label) == (
        200,
        {"Current": 2, "status": 1, "(empty)": 1},
    )


def test_an_odd_cell_late_in_a_file_and_a_row_that_only_looks_empty(tmp_path):
    table = loans(900)[0].astype({"income": object}).assign(id=range(900))
    clean = lg.build_game(table, SCENARIO)
    table.loc[850, "income"] = f"${table['income'][850]:,.0f}"
    (tmp_path / "t.csv").write_text(table.to_csv(index=False) + ",,,,,\n,,,,,901\n")
    assert_same_game(lg.build_game(tmp_path / "t.csv", SCENARIO), clean)
    assert load_rows(tmp_path / "t.csv", SCENARIO).left_out == {"(empty)": 1}


def test_init_leaves_out_what_is_no_attribute():
    table = TABLE.assign(
        id=np.arange(200), ref=[f"R-{n}" for n in range(200)], note=[f"call back on day {n}" for n in range(200)],
        paid=TABLE["status"] == "Fully Paid", branch="x", **{'odd "name"\n\x1b': TABLE["score"]},
    )  # fmt: skip
    text = starter_scenario(table, "STATUS", ["charged off"])
    assert list(lg.build_game(table, lg.Scenario(**tomllib.loads(text))).names) == [
        *SCENARIO.attributes,
        'odd "name"\n\x1b',
    ]
    for name, reason in {"id": "an id", "ref": "an id", "note": "free text", "paid": "a copy of the label"}.items():
        assert f"# {name} is left out: it looks like {reason}" in text
    assert all(
        "SET THIS" in line for line in text.splitlines() if line.startswith(("profit", "bad_share", "miss_cost"))
    )
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("file", "label", "bad", "attributes"),
    [
        ("lending_club_2007_2011.csv.gz", "loan_status", "Charged Off", 17),
        ("german_credit.csv", "rating", "bad", 20),
        ("spambase.csv.gz", "spam", "1", 57),
        ("phishing_websites.csv.gz", "Result", "-1", 30),
    ],
)
def test_init_gives_a_usable_scenario_for_real_tables(file, label, bad, attributes):
    scenario = lg.Scenario(**tomllib.loads(starter_scenario(real_table(file), label, [bad])))
    game = lg.build_game(real_table(file), scenario)
    assert len(game.names) == attributes and lg.evaluate(game).auc > 0.6


def test_init_points_out_a_good_label_that_ends_like_a_bad_one():
    table = TABLE.assign(status=["Charged Off", "Fully Paid", "Off policy. Status:Charged Off", "Not Charged Off"] * 50)
    doubts = [line for line in starter_scenario(table, "status", ["Charged Off"]).splitlines() if "CHECK THIS" in line]
    assert len(doubts) == 1 and "Off policy" in doubts[0]
