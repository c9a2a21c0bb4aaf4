"""What lpgame has written opens and scores as it did, unless it was edited. saved/make.py made the fixtures."""

import json
import random
import re
from pathlib import Path

import pandas as pd
import pytest

import lpgame as lg

STORED = Path(__file__).parent / "saved"
SUFFIXES = [".json", ".csv", ".pmml"]
PIECES = [
    "a",
    "B",
    "ß",
    "İ",
    "½",
    "新",
    "1",
    "007",
    "1.0",
    "18-25",
    "<3",
    "5+",
    "missing",
    "NA",
    "else",
    "true",
    "code 9",
]
PIECES += ["(other)", "(empty)", " (2)", "...", "%,%", ", ", "\r\n", *",;|'\"\\[]{}=@&\t\n\x07 "]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", ["fitted", "labels", "unread"])
@pytest.mark.parametrize("release", ["b5f8183", "008d40f"])
def test_a_released_card_scores_as_it_did(release, name, suffix):
    card = lg.Scorecard.read(STORED / release / f"{name}{suffix}")
    rows = pd.DataFrame(json.loads((STORED / release / f"{name}-scores.json").read_text()))
    assert card.score(rows).tolist() == rows["score"].tolist()
    assert card.approves(rows).tolist() == rows["approved"].tolist()


def check_read_back(card, rows, folder):
    for suffix in SUFFIXES:
        card.write(folder / f"card{suffix}")
        read = lg.Scorecard.read(folder / f"card{suffix}")
        assert read == card and read.decide(rows).equals(card.decide(rows))
    path = folder / "card.pmml"
    path.write_text(without_digest(path.read_text(encoding="utf-8")), encoding="utf-8")
    assert lg.Scorecard.read(path) == card


def without_digest(text):
    return re.sub(r' value="[0-9a-f]{64}"', "", text)


@pytest.mark.filterwarnings("ignore:No card beats")
@pytest.mark.parametrize("seed", range(20))
def test_a_card_fitted_on_any_texts_is_read_back(seed, tmp_path):
    draw = random.Random(seed)
    texts = ["".join(draw.choices(PIECES, k=draw.choice([1, 1, 2, 4]))) for _ in range(12)]
    bad_rows = {text: draw.choice([2, 10, 18]) for text in texts}
    table = pd.DataFrame(
        [(text, int(at < bad)) for text, bad in bad_rows.items() for at in range(20)], columns=["x", "y"]
    )
    scenario = lg.Scenario(label="y", bad=1, profit=1, attributes={"x": {"fixed": True, "categorical": True}})
    check_read_back(lg.fit_scorecard(table, scenario), pd.DataFrame({"x": [*texts, "new", None]}), tmp_path)


@pytest.mark.parametrize("labels", [["else", "1-2", "5-9"], ["missing", "a, b"], ["<1", "1+", "code none"]])
def test_a_card_without_bins_is_read_back(labels, tmp_path):
    card = lg.Scorecard({"x": {label: at for at, label in enumerate(labels)}}, 1)
    check_read_back(card, pd.DataFrame({"x": [0, "none"] if "<1" in labels else labels}), tmp_path)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("new", ["Cook', 'Pilot", "Cook"])
def test_an_edited_group_is_refused(new, suffix, tmp_path):
    text = (STORED / "008d40f" / f"fitted{suffix}").read_text(encoding="utf-8")
    (tmp_path / f"card{suffix}").write_text(re.sub("Cook'?, '?Driver", new, text), encoding="utf-8")
    with pytest.raises(lg.LpgameError, match="was edited"):
        lg.Scorecard.read(tmp_path / f"card{suffix}")


@pytest.mark.parametrize("has_digest", [False, True])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('partialScore="15"', 'partialScore="16"'),
        ('"660+": 15', '"660+": 16'),
        ('"cutoff": 20', '"cutoff": 21'),
        (">19.99999998<", ">25<"),
        ('value="660"', 'value="650"'),
        ('value="660"', 'value="high"'),
        ('"lessThan"', '"lessOrEqual"'),
        ('value="own"', 'value="boat"'),
        ('field="income" operator', 'field="fico" operator'),
        ("<True />", "<False />"),
        ('initialScore="0"', 'initialScore="5"'),
        ('<MiningField name="fico"', '<MiningField missingValueReplacement="700" name="fico"'),
        ('reasonCode="fico"', 'reasonCode="age"'),
    ],
)
def test_an_edit_of_pmml_is_refused(old, new, has_digest, tmp_path):
    path = tmp_path / "card.pmml"
    lg.Scorecard.read(STORED / "version2.pmml").write(path)
    text = (path if has_digest else STORED / "version2.pmml").read_text()
    path.write_text(re.sub(r">\s+<", "><", text))
    assert lg.Scorecard.read(path).cutoff == 20
    path.write_text(text.replace(old, new))
    with pytest.raises(lg.LpgameError, match="edited"):
        lg.Scorecard.read(path)
