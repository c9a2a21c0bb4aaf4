"""A card's table is read as a table of rows is. All data are made up."""

import openpyxl
import pytest

import lpgame as lg

TABLE = [["Feature", "Bin", "Score"], ["fico", "<660", 0], ["fico", "660+", 20.5]]


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def best_score(path):
    return lg.Scorecard.read(path, cutoff=10).score({"fico": 700})


def test_titles_above_the_header_are_passed_over(tmp_path):
    rows = [["Retail card, March"], ["Score"], [], *TABLE]
    workbook(rows).save(tmp_path / "card.xlsx")
    (tmp_path / "card.csv").write_text("\n".join(";".join(map(str, row)) for row in rows))
    assert best_score(tmp_path / "card.xlsx") == best_score(tmp_path / "card.csv") == 20.5


def test_a_hidden_sheet_is_passed_over_and_a_merged_name_counts_in_each_row(tmp_path):
    book = workbook(TABLE)
    shown = book.copy_worksheet(book.active)
    book.active.sheet_state, shown["C3"] = "hidden", 30
    shown.merge_cells("A2:A3")
    book.save(tmp_path / "card.xlsx")
    assert best_score(tmp_path / "card.xlsx") == 30


def test_a_formula_without_its_result_is_refused_only_in_a_column_that_counts(tmp_path):
    workbook([[*TABLE[0], "WoE"], TABLE[1], [*TABLE[2], "=1+1"]]).save(tmp_path / "card.xlsx")
    assert best_score(tmp_path / "card.xlsx") == 20.5
    workbook([*TABLE[:2], ["fico", "660+", "=10+10"]]).save(tmp_path / "card.xlsx")
    with pytest.raises(lg.LpgameError, match=r"C3.*formula"):
        best_score(tmp_path / "card.xlsx")


@pytest.mark.parametrize(("other", "expected"), [("0,5", 1.25), ("0.5", 1250), ("0", None)])
def test_the_points_prove_their_decimal_mark(other, expected, tmp_path):
    (tmp_path / "card.csv").write_text(f"attribute;level;points\nfico;<660;{other}\nfico;660+;1,250\n")
    if expected is None:
        with pytest.raises(lg.LpgameError, match=r"'1,250'.*decimal mark"):
            best_score(tmp_path / "card.csv")
    else:
        assert best_score(tmp_path / "card.csv") == expected


@pytest.mark.parametrize("header", ["attribute,level,points", "feature,bin,score"])
@pytest.mark.parametrize("labels", [["<3", "5+"], ["<3", "3+", "lots"], ["<1,000", "1,000+"]])
def test_what_the_grammar_cannot_read_is_refused_with_the_file(labels, header, tmp_path):
    (tmp_path / "card.csv").write_text("\n".join([header, *(f'x,"{label}",1' for label in labels)]))
    with pytest.raises(lg.LpgameError, match="lacks the edges of 'x'"):
        lg.Scorecard.read(tmp_path / "card.csv", cutoff=0)


def test_a_table_may_call_a_scenarios_bins_by_their_one_value(tmp_path):
    (tmp_path / "card.csv").write_text("attribute,level,points\nx,<3,0\nx,4.5,1\nx,7+,2\n")
    assert not lg.Scorecard.read(tmp_path / "card.csv", cutoff=0).bins
