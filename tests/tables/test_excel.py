"""Workbooks whose cells are not what a plain reading finds."""

import zipfile

import openpyxl
import pytest
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

import lpgame as lg
from lpgame.tables.files.header import Wanted
from lpgame.tables.files.sources import read_table
from lpgame.tables.sections import FileSettings

CARD = lg.Scorecard({"home": {"own": 10, "rent": 0}, "debt": {"<5": 2, "5+": 1, "(empty)": 0}}, cutoff=10)
HEADER = ["home", "debt", "note"]
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.xlsx"


def save(path, rows, merged=(), hidden_rows=None):
    book = openpyxl.Workbook()
    sheet = book.active
    if hidden_rows:
        for row in hidden_rows:
            sheet.append(row)
        sheet.sheet_state = "hidden"
        book.active = sheet = book.create_sheet("shown")
    for row in rows:
        sheet.append(row)
    for area in merged:
        sheet.merge_cells(area)
    book.save(path)


def rewrite(path, change, member=SHEET):
    """`change` gets the member's XML, and returns other XML or None to remove it."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    members[member] = change(members.get(member, "").replace("<v></v>", "<v/>").replace("<v />", "<v/>"))
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            if text is not None:
                archive.writestr(name, text)


@pytest.mark.parametrize("stored", ["", "<v/>", "<v>0</v>"], ids=["none", "openpyxl", "XlsxWriter"])
def test_a_formula_without_its_result_is_refused(path, stored):
    save(path, [HEADER, ["own", 1], ["own", "=3*3"]])
    rewrite(path, lambda xml: xml.replace("<v/>", stored))
    with pytest.raises(lg.LpgameError, match=r"Cell B3 .* never saved"):
        CARD.score(path)


def test_saved_results_are_read_and_other_columns_do_not_matter(path):
    save(path, [HEADER, ["own", "=3*3"], ["own", '=""', "=1+1"]])
    rewrite(path, lambda xml: xml.replace("<v/>", "<v>9</v>", 1).replace('r="B3"', 'r="B3" t="str"'))
    assert CARD.score(path).tolist() == [11, 10]


def test_a_cell_that_is_merged_down_belongs_to_each_row(path):
    save(path, [["Loans"], HEADER, ["own", 1], [None, 9], ["rent", None]], merged=["A1:C1", "A3:A4", "B5:C5"])
    assert CARD.score(path).tolist() == [12, 11, 0]


@pytest.mark.parametrize("header", [[["home", "money"], [None, "debt", "note"]], [HEADER, []]])
def test_a_header_of_two_rows(path, header):
    save(path, [*header, ["own", 1]], merged=["A1:A2", "B1:C1" if header[1] else "B1:B2"])
    assert CARD.score(path).tolist() == [12]


def test_a_cell_that_is_merged_across_columns_is_refused(path):
    save(path, [HEADER, ["own", None, "x"]], merged=["A2:B2"])
    with pytest.raises(lg.LpgameError, match=r"A2:B2 .* merged across"):
        CARD.score(path)


def test_a_hidden_sheet_is_read_only_by_name(path, tmp_path):
    save(path, [HEADER, ["own", 1]], hidden_rows=[HEADER, ["rent", 9]])
    assert CARD.score(path).tolist() == [12]
    assert lg.score_file(path, CARD, tmp_path / "out.csv", sheet="Sheet")["approved"] == 0


@pytest.mark.parametrize(
    "damage",
    [lambda xml: xml[:-40], lambda xml: xml[:40], lambda xml: xml.replace("<v>9<", "<v>x<"), lambda xml: None],
    ids=["end", "start", "number", "lost"],
)
def test_a_damaged_sheet_is_refused(path, damage):
    save(path, [HEADER, ["own", 1]], hidden_rows=[HEADER, ["rent", 9]])
    rewrite(path, damage)
    with pytest.raises(lg.LpgameError, match="Save it again"):
        lg.score_file(path, CARD, path.with_suffix(".csv"), sheet="Sheet")


@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#VALUE!", "#NAME?"])
def test_a_broken_formula_is_an_odd_cell_where_it_is_read(path, error):
    save(path, [HEADER, ["own", "#N/A", error]])
    assert CARD.score(path).tolist() == [10]
    save(path, [HEADER, ["own", 1], ["own", error]])
    with pytest.raises(lg.LpgameError, match=f"data row 2 has '{error[:-1]}"):
        CARD.score(path)


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize(
    ("stored", "meant"),
    [("a_x000D__x000a_b", "a\r\nb"), ("a_x005F_x0020_b", "a_x0020_b"), ("_xD83D__xDE00_", "😀"), ("tax_x2", "tax_x2")],
)
def test_escaped_characters_are_read_as_excel_shows_them(path, stored, meant, is_shared):
    save(path, [["note"], [0 if is_shared else stored]])
    if is_shared:  # as Excel saves text
        rewrite(path, lambda xml: xml.replace('r="A2" t="n"', 'r="A2" t="s"'))
        kind = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
        rewrite(path, lambda xml: xml.replace("</Types>", kind), "[Content_Types].xml")
        texts = f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>{stored}</t></si></sst>'
        rewrite(path, lambda xml: texts, "xl/sharedStrings.xml")
    assert read_table(path, Wanted("note"), FileSettings()).frame["note"].tolist() == [meant]
