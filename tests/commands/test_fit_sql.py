"""`lpgame fit --dialect`."""

import pytest


def test_the_card_is_written_in_the_dialect(lpgame, files, tmp_path):
    lpgame("fit", *files, "--out", "card.sql", "--dialect", "mariadb", "--folds", 0)
    assert "`usage`" in (tmp_path / "card.sql").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("out", "dialect", "words"), [("card.json", "postgres", "ends in .sql"), ("card.sql", "postgress", "Did you mean")]
)
def test_the_dialect_is_checked_before_the_table_is_read(lpgame, files, out, dialect, words, tmp_path):
    (tmp_path / "loans.csv").write_text("")
    assert words in lpgame("fit", *files, "--out", out, "--dialect", dialect, fails=True)
