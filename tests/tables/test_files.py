"""A table as people really save it gives the clean table's game, or an error that names the cure."""

import csv
import gzip
import lzma
import zipfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lpgame as lg
from lpgame.tables.applicants import read_applicants
from lpgame.tables.files import delimited
from support import assert_same_game, loans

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
    "title that is the label": "Status\n" + CSV,
    "mixed line ends": CSV.replace("\n", "\r\n", 9),
    "comma in a header": TABLE.assign(**{"city, status": "Ames, IA"}).to_csv(index=False, sep="\t"),
    "joined files": CSV.replace("\n6", "\n" + CSV.splitlines()[0] + "\n6", 2),
    "question marks": TABLE.to_csv(index=False, na_rep="?"),
    "spaces": CSV.replace(",", " , "),
    "letter case": CSV.upper(),
    "percent": formatted("usage", "{}%").to_csv(index=False),
    "dollars": formatted("income", "${:,.0f}").to_csv(index=False),
    "thousands commas": formatted("income", "{:,.0f}").to_csv(index=False),
    "NA for empty numbers": TABLE.to_csv(index=False, na_rep="NA"),
    "all in quotes": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL) + '"","","","",""\n',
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
    assert read_applicants(tmp_path / "t.csv", SCENARIO).counts.left_out_by_label == {"(empty)": 1}


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)


def in_parts(path):
    path.mkdir()
    TABLE[:80].astype({"score": int}).to_parquet(path / "part-0.parquet")
    TABLE[80:].to_parquet(path / "part-1.parquet")
    (path / "_SUCCESS").touch()
    (path / ".part-0.parquet.crc").write_text("x")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("T.CSV.GZ", lambda path: path.write_bytes(gzip.compress(CSV.encode()))),
        ("t.csv.XZ", lambda path: path.write_bytes(lzma.compress(CSV.encode()))),
        ("t.csv.bz2", lambda path: TABLE.to_csv(path, index=False)),
        ("t.Zip", lambda path: zipped(path, {"out/": "", "out/t.csv": CSV, "__MACOSX/out/._t.csv": "x"})),
        ("t.csv.gzip", lambda path: path.write_bytes(gzip.compress(CSV.encode()))),
        ("t.parquet.gzip", lambda path: TABLE.to_parquet(path, compression="gzip")),
        ("t.parquet.gz", lambda path: TABLE.to_parquet(path, compression="gzip")),
        ("000000_0", TABLE.to_parquet),
        ("starts like Parquet", lambda path: TABLE.to_csv(path, index_label="PAR1")),
        ("parts", in_parts),
        ("by home.parquet", lambda path: TABLE.to_parquet(path, partition_cols=["home"])),
    ],
)
def test_archives_and_folders(name, write, tmp_path):
    write(tmp_path / name)
    assert_same_game(lg.build_game(tmp_path / name, SCENARIO), CLEAN)


@pytest.mark.parametrize(
    "convert",
    [
        pa.Table.from_pandas,
        pa.RecordBatch.from_pandas,
        pl.from_pandas,
        lambda table: pl.from_pandas(table).cast({"home": pl.Categorical, "usage": pl.Float32}),
        lambda table: duckdb.connect().from_df(table),
    ],
)
def test_frames_of_other_libraries(convert):
    assert_same_game(lg.build_game(convert(TABLE), SCENARIO), CLEAN)


@pytest.mark.parametrize("encoding", ["cp1252", "cp1250", "utf-8-sig", "UTF-16LE", "utf-32", "mac_roman", "gb18030"])
def test_any_encoding_that_python_knows(encoding, tmp_path):
    (tmp_path / "t.csv").write_text(CSV.replace("Own", "Own €"), encoding)
    game = lg.build_game(tmp_path / "t.csv", SCENARIO.changed(encoding=encoding))
    assert game.attribute("home").levels == ("NA", "None", "Own €", "Rent")


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.xlsx"])
def test_a_file_without_a_header(name, tmp_path):
    if name == "t.xlsx":
        TABLE.to_excel(tmp_path / name, index=False, header=False)
    else:
        TABLE.to_csv(tmp_path / name, index=False, header=False, sep="," if name == "t.csv" else "\t")
    numbered = {f"column_{at + 1}": spec for at, spec in enumerate(SCENARIO.attributes.values())}
    scenario = SCENARIO.changed(label="column_5", attributes=numbered)
    with pytest.raises(lg.LpgameError, match="header = false"):
        lg.build_game(tmp_path / name, scenario)
    game = lg.build_game(tmp_path / name, scenario.changed(header=False))
    assert [each.bad.tolist() for each in game.attributes] == [each.bad.tolist() for each in CLEAN.attributes]


def test_without_a_header_a_doubtful_separator_is_asked_for(tmp_path):
    (tmp_path / "t.csv").write_text("0;1,5\n1;2,5\n")
    scenario = lg.Scenario(label="column_1", bad=1, profit=1, header=False, attributes={"column_2": {}})
    with pytest.raises(lg.LpgameError, match="Set separator"):
        lg.build_game(tmp_path / "t.csv", scenario)
    assert lg.build_game(tmp_path / "t.csv", scenario.changed(separator=";")).attributes[0].levels == ("1.5", "2.5")


def lacking_a_column(path):
    path.mkdir()
    TABLE.to_parquet(path / "a.parquet")
    TABLE.drop(columns="usage").to_parquet(path / "b.parquet")


@pytest.mark.parametrize(
    ("name", "write", "words"),
    [
        ("t.ARFF", lambda path: path.write_text("@relation loans"), "ARFF"),
        ("t.arff.gz", lambda path: path.write_bytes(gzip.compress(b"@relation loans")), "ARFF"),
        ("t.xls", Path.touch, r"old Excel \(\.xls\)"),
        ("t.zip", lambda path: zipped(path, {"a.csv": CSV, "b.csv": CSV}), "holds 2 files"),
        ("t.zip", lambda path: zipped(path, {"a.xlsx": "x"}), "Unpack it first"),
        ("t.csv.gz", lambda path: path.write_bytes(gzip.compress(CSV.encode())[:-200]), "Cannot read"),
        ("t.csv.xz", lambda path: path.write_bytes(lzma.compress(CSV.encode())[:-200]), "Cannot read"),
        ("t.xlsx", lambda path: path.write_text(CSV), "Cannot read"),
        ("t.csv", lambda path: path.write_text(CSV * 2 + "1,1,1,Öwn,Fully Paid", "cp1252"), "cp1252"),
        ("empty", Path.mkdir, "no Parquet files"),
        ("parts", lacking_a_column, "b.parquet lacks the column 'usage'"),
    ],
)
def test_files_that_are_refused(name, write, words, tmp_path):
    write(tmp_path / name)
    with pytest.raises(lg.LpgameError, match=words):
        lg.build_game(tmp_path / name, SCENARIO)


@pytest.mark.parametrize("seed", range(60))
def test_no_row_vanishes_behind_a_stray_quote(seed, tmp_path):
    random = np.random.default_rng(seed)
    header = random.permutation(["y", "x", "note", "city"]).tolist()
    rows = [{"y": str(row % 2), "x": str(row % 7), "note": "ok", "city": "Ames"} for row in range(100)]
    for row in random.choice(100, random.integers(1, 4), replace=False):
        rows[row][random.choice(["note", "note", "city"])] = random.choice(['"will pay', '32" screen', '"a, b"', '"'])
    lines = [header, *([row[name] for name in header] for row in rows)]
    (tmp_path / "t.csv").write_text("\n".join(map(",".join, lines)))
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={"x": {}})
    try:
        assert len(lg.bin_table(tmp_path / "t.csv", scenario)) == 100
    except lg.LpgameError as error:
        assert 'quote (")' in str(error)


@pytest.mark.parametrize("rows", [100, 1_500_000])
def test_a_quote_that_is_never_closed_is_named(rows, tmp_path):
    (tmp_path / "t.csv").write_text('y,x,note\n0,1,"will pay\n' + "0,2,ok\n1,3,ok\n" * (rows // 2))
    with pytest.raises(lg.LpgameError, match=r'quote \("\)'):
        lg.build_game(tmp_path / "t.csv", lg.Scenario(label="y", bad=1, profit=1, attributes={"x": {}}))


def test_text_of_several_lines_is_one_cell(tmp_path):
    TABLE.assign(note="Dear Sir,\nI need a car, a van, a boat, a kite, a hat, and\r\n\nso on").to_csv(
        tmp_path / "t.csv"
    )
    assert_same_game(lg.build_game(tmp_path / "t.csv", SCENARIO), CLEAN)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("note", ["x" * 140_000, "Dear Sir, no\n" * 20_000], ids=["word", "letter"])
def test_a_long_cell_at_the_top_is_read(note, header, tmp_path):
    limit = csv.field_size_limit()
    TABLE.assign(note=[note, *[""] * 199]).to_csv(tmp_path / "t.csv", index=False, header=header)
    label, home = ("status", "home") if header else ("column_5", "column_4")
    scenario = SCENARIO.changed(label=label, attributes={home: {}}, header=header)
    assert len(lg.bin_table(tmp_path / "t.csv", scenario)) == 200
    assert csv.field_size_limit() == limit


def test_a_row_beyond_the_limit_is_named(tmp_path):
    TABLE.assign(note=["x" * 9_000_000, *[""] * 199]).to_csv(tmp_path / "t.csv")
    with pytest.raises(lg.LpgameError, match="longer than 4 MB"):
        lg.build_game(tmp_path / "t.csv", SCENARIO)


@pytest.mark.parametrize("name", ["t.zip", "t.xlsx"])
@pytest.mark.parametrize(("offset", "value", "words"), [(8, 1, "password"), (10, 9, "compression method")])
def test_an_archive_that_python_cannot_unpack_is_named(name, offset, value, words, tmp_path):
    zipped(tmp_path / name, {"[Content_Types].xml": CSV})
    content = bytearray((tmp_path / name).read_bytes())
    content[content.rfind(b"PK\x01\x02") + offset] = value  # in the archive's list of its files
    (tmp_path / name).write_bytes(content)
    with pytest.raises(lg.LpgameError, match=words):
        lg.build_game(tmp_path / name, SCENARIO)


def as_r_writes(table, path, separator=",", decimal="."):
    def cell(value):
        return "NA" if pd.isna(value) else f'"{value}"' if isinstance(value, str) else str(value).replace(".", decimal)

    path.write_text("".join(separator.join(map(cell, row)) + "\n" for row in [table.columns, *table.to_numpy()]))
    return path


@pytest.mark.parametrize(("first_empty", "marks"), [(0, ",."), (0, ";,"), (700, ",.")])
def test_a_table_that_r_wrote_gives_the_clean_tables_game_fit_and_scores(first_empty, marks, tmp_path):
    table = loans(800)[0]
    table.loc[first_empty::7, "home"] = None  # beside the category "NA"
    path = as_r_writes(table, tmp_path / "r.csv", *marks)
    assert_same_game(lg.build_game(path, SCENARIO), lg.build_game(table, SCENARIO))
    card, clean = (lg.fit_scorecard(each, SCENARIO, keep=SCENARIO.attributes) for each in (path, table))
    assert card.points == clean.points and {"na", ""} <= set(card.bins["home"].by_key)
    assert card.score(path).tolist() == clean.score(table).tolist()
    lg.score_file(path, card, tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["home"].fillna("").tolist() == table["home"].fillna("").tolist()


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ('"home"\n"own"\nNA\n"NA"\n', [1, 3, 2]),
        ('"home","day","x"\nNA,2024-01-31,1e-04\nNA,NA,NA\n"",NA,TRUE\n', [3, 3, 3]),
        ('"home"\nown\nNA\n', [1, 2]),
        ('home,note\nNA,"a, b"\n', [2]),
    ],
)
def test_na_is_empty_only_where_all_text_has_quotes(text, scores, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    card = lg.Scorecard({"home": {"own": 1, "NA": 2, "(empty)": 3}}, cutoff=0)
    assert card.score(tmp_path / "t.csv").tolist() == scores


@pytest.mark.parametrize("home", [{"special": ["NA"]}, {"order": ["NA", "None", "Own", "Rent"]}])
def test_a_scenario_that_lists_na_keeps_it_a_value(home, tmp_path):
    table = TABLE.replace({"Charged Off": "NA"})
    scenario = SCENARIO.changed(bad=["NA"], attributes={"home": home})
    path = as_r_writes(table.replace({"NA": None}), tmp_path / "r.csv")
    assert_same_game(lg.build_game(path, scenario), lg.build_game(table, scenario))


def test_a_sorted_file_of_many_blocks_gives_the_figures_of_its_table(tmp_path, monkeypatch):
    """Each block has few of the days, but all blocks together have more than one byte can count."""
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 2_000)
    table = pd.DataFrame({"day": [f"day {row}" for row in range(900)], "home": ["own", "rent", "rent"] * 300})
    table["status"] = ["", *(["paid", "default", "paid", "paid"] * 225)[1:]]
    table.to_csv(tmp_path / "t.csv", index=False)
    scenario = lg.Scenario(label="status", bad="default", profit=10, attributes={"home": {"fixed": True}})
    of_file, of_table = (lg.audit(each, scenario, folds=2) for each in (tmp_path / "t.csv", table))
    assert of_file.on_rows("initial") == of_table.on_rows("initial")
