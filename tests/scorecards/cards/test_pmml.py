"""PMML is read and written as jpmml-evaluator understands it. All cards and rows are made up."""

import json
import math
import random
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from checked_cards import ONE_INFINITY, cases, records

import lpgame as lg
from lpgame.scorecards.cards.formats.pmml import card_of_pmml, pmml_of_card

# In a process of its own, since a Java machine cannot be stopped and takes over the signals.
JUDGE = """
import json, sys
from jpmml_evaluator import JavaError, make_evaluator

def verdict(evaluator, row):
    try:
        return evaluator.evaluate(row)
    except JavaError:
        return {}

for line in sys.stdin:
    text, rows = json.loads(line)
    evaluator = make_evaluator(text.encode())
    print(json.dumps([verdict(evaluator, row) for row in rows]), flush=True)
"""
NEVER = 1e6  # a cut-off that declines everyone, so that all get reasons
REASONS = [f"reason_{rank}" for rank in (1, 2, 3, 4)]


@pytest.fixture(scope="module")
def judge():
    """A function from a file's text and rows to jpmml's results. A row without a score has none."""
    with subprocess.Popen([sys.executable, "-c", JUDGE], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as java:

        def results(text, rows):
            java.stdin.write(json.dumps([text, rows]).encode() + b"\n")
            java.stdin.flush()
            return json.loads(java.stdout.readline())

        yield results


class Field(NamedTuple):
    attributes: str
    name: str = "x"
    kind: str = "double"
    declared: str = ""
    mined: str = ""
    characteristic: str = ""


def pmml(*fields, model='useReasonCodes="false"', more=""):
    declared = mined = characteristics = ""
    for each in fields:
        optype = "categorical" if each.kind == "string" else "continuous"
        declared += (
            f'<DataField name="{each.name}" optype="{optype}" dataType="{each.kind}">{each.declared}</DataField>'
        )
        mined += f'<MiningField name="{each.name}" {each.mined}/>'
        characteristics += f"<Characteristic {each.characteristic}>{each.attributes}</Characteristic>"
    ranks = () if 'useReasonCodes="false"' in model else enumerate(REASONS, start=1)
    outputs = "".join(
        f'<OutputField name="{name}" feature="reasonCode" rank="{rank}" dataType="string"/>' for rank, name in ranks
    )
    return f"""<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4"><Header/><DataDictionary>{declared}
    <DataField name="score" optype="continuous" dataType="double"/></DataDictionary>
    <Scorecard functionName="regression" {model}>
    <MiningSchema>{mined}<MiningField name="score" usageType="target"/></MiningSchema>
    <Output><OutputField name="points" feature="predictedValue" dataType="double"/>{outputs}</Output>
    <Characteristics>{characteristics}{more}</Characteristics></Scorecard></PMML>"""


def when(points, operator=None, value=None, name="x", code=None):
    constant = "" if value is None else f'value="{value}"'
    predicate = f'<SimplePredicate field="{name}" operator="{operator}" {constant}/>' if operator else "<True/>"
    reason = f'reasonCode="{code}"' if code else ""
    return f'<Attribute partialScore="{points}" {reason}>{predicate}</Attribute>'


def value(text, status):
    return f'<Value value="{text}" property="{status}"/>'


def interval(closure, low, high):
    return f'<Interval closure="{closure}" leftMargin="{low}" rightMargin="{high}"/>'


def read(text, cutoff=NEVER, **keywords):
    return lg.Scorecard(**vars(card_of_pmml(text.encode(), cutoff)), **keywords)


def our_reasons(card, rows):
    return card.reasons(pd.DataFrame(rows)).to_numpy().tolist()


def their_reasons(results):
    return [[result[name] for name in REASONS] for result in results]


def check_scores(card, rows, results):
    """Each score is jpmml's, and a row that has none there is refused. Returns the rows with a score."""
    scored = [row for row, result in zip(rows, results, strict=True) if result.get("points") is not None]
    if scored:
        expected = [result["points"] for result in results if result.get("points") is not None]
        assert card.score(pd.DataFrame(scored)).tolist() == expected
    for row in rows:
        if row not in scored:
            with pytest.raises(lg.LpgameError, match="no points"):
                card.score(pd.DataFrame([row]))
    return scored


BINS = when(5, "isMissing") + when(50, "lessThan", 0.1) + when(30, "lessOrEqual", 0.7) + when(10)
HOMES = when(5, "isMissing") + when(50, "equal", "own") + when(30, "equal", "rent")
AS_MISSING = 'invalidValueTreatment="asMissing"'
AS_VALUE = 'invalidValueTreatment="asValue" invalidValueReplacement="0.5"'
UNIT = interval("closedOpen", 0, 1)
LIMITS = 'lowValue="0.1" highValue="0.7"'
NUMBERS = [None, -999.0, -5.0, 0.0, 0.05, 0.1, 0.5, 0.7, 1.0, 2.0, 3.0, 9.0]
TEXTS = [None, "own", "rent", "boat", "?"]
KINDS = {
    "invalid_as_missing": Field(BINS, declared=value(-999, "invalid"), mined=AS_MISSING),
    "invalid_as_value": Field(BINS, declared=value(-999, "invalid"), mined=AS_VALUE),
    "invalid_as_is": Field(BINS, declared=UNIT, mined='invalidValueTreatment="asIs"'),
    "invalid_replaced_as_missing": Field(BINS, declared=UNIT, mined=f'{AS_MISSING} missingValueReplacement="0.5"'),
    "two_intervals": Field(BINS, declared=UNIT + interval("openClosed", 2, 3), mined=AS_MISSING),
    "missing_number": Field(BINS, declared=value(-999, "missing") + value(0.1, "missing") + value("NA", "missing")),
    "valid_numbers": Field(BINS, declared=value(0, "valid") + value(2, "valid")),
    "outliers_missing": Field(BINS, mined=f'outliers="asMissingValues" {LIMITS}'),
    "outliers_extreme": Field(BINS, mined=f'outliers="asExtremeValues" {LIMITS}'),
    "missing_is_invalid": Field(BINS, mined='missingValueTreatment="returnInvalid"'),
    "float_code": Field(when(1, "equal", 0.1) + BINS, kind="float"),
    "float_interval": Field(BINS, "x", "float", interval("closedClosed", 0.1, 0.7), AS_MISSING),
    "invalid_category": Field(HOMES, kind="string", declared=value("rent", "invalid")),
    "invalid_category_as_missing": Field(HOMES + when(9), "x", "string", value("?", "invalid"), AS_MISSING),
    "missing_category": Field(HOMES + when(9), kind="string", declared=value("?", "missing")),
}


@pytest.mark.parametrize("field", KINDS.values(), ids=KINDS)
def test_declarations_are_honoured(field, judge):
    rows = [{"x": cell} for cell in (TEXTS if field.kind == "string" else NUMBERS)]
    assert check_scores(read(pmml(field)), rows, judge(pmml(field), rows))


@pytest.mark.parametrize("edge", [0.1, 0.7, 30, 0, -2.5, 16777217])
def test_a_float_field_rounds_to_the_last_bit(edge, judge):
    text = pmml(Field(when(1, "lessThan", edge) + when(2, "lessOrEqual", edge + 8) + when(3), kind="float"))
    cells = [float(edge), edge + 8.0]
    for single in np.float32(cells):
        for towards in np.float32([-np.inf, np.inf]):
            middle = (float(single) + float(np.nextafter(single, towards))) / 2
            cells += [middle, math.nextafter(middle, -math.inf), math.nextafter(middle, math.inf)]
    rows = [{"x": cell} for cell in cells]
    assert check_scores(read(text), rows, judge(text, rows)) == rows


def test_a_constant_characteristic_adds_to_every_score(judge):
    text = pmml(Field(BINS), more=f"<Characteristic>{when(400)}</Characteristic>")
    rows = [{"x": cell} for cell in NUMBERS]
    assert check_scores(read(text), rows, judge(text, rows)) == rows


def test_invalid_values_are_not_the_level_to_reach():
    bins = when(90, "isMissing") + when(50, "lessThan", 0.5) + when(10)
    card = read(pmml(Field(bins, declared=UNIT, mined=AS_MISSING)))
    assert [row[0] for row in our_reasons(card, [{"x": 0.1}, {"x": 0.6}, {"x": 7}])] == [None, "x", None]


@pytest.mark.parametrize("algorithm", ["pointsBelow", "pointsAbove"])
@pytest.mark.parametrize("codes", [(None, None, "H"), ("low", "high", "H"), ("low", None, "low")])
def test_reason_codes_are_read_and_written(algorithm, codes, judge):
    ages = when(7, "lessThan", 30, "age", codes[0]) + when(23, "lessThan", 50, "age") + when(41, code=codes[1])
    text = pmml(
        Field(ages, "age", characteristic='reasonCode="A" baselineScore="29.5"'),
        Field(HOMES + when(9), kind="string", characteristic=f'reasonCode="{codes[2]}"'),
        model=f'initialScore="100" baselineScore="20" reasonCodeAlgorithm="{algorithm}"',
        more=f'<Characteristic reasonCode="C" baselineScore="{3 if algorithm == "pointsBelow" else 5}">'
        f"{when(4)}</Characteristic>",
    )
    rows = [{"age": age, "x": home} for age in (20.0, 40.0, 60.0) for home in TEXTS]
    card, results = read(text), judge(text, rows)
    assert check_scores(card, rows, results) == rows
    assert our_reasons(card, rows) == their_reasons(results) == their_reasons(judge(pmml_of_card(card), rows))
    assert our_reasons(read(text, -NEVER, higher_is_riskier=True), rows) == their_reasons(results)
    assert read(pmml_of_card(card), None) == card


CODED = Field(BINS, characteristic='reasonCode="A" baselineScore="9"')


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (pmml(Field(BINS), model='isScorable="0"'), "isScorable"),
        (pmml(Field(BINS), model='x-mathContext="float"'), "mathContext"),
        (pmml(Field(BINS)).replace("regression", "classification"), "functionName"),
        (pmml(Field(BINS)).replace("<Scorecard", "<TreeModel><MiningSchema/></TreeModel><Scorecard"), "several"),
        (pmml(Field(BINS, declared=UNIT)), "'x' between -inf and 0.*invalidValueTreatment"),
        (pmml(Field(BINS, declared=value(-999, "invalid"))), "'x' at -999.*invalidValueTreatment"),
        (pmml(Field(HOMES + when(9), "x", "string", value("?", "invalid"))), "'x' at '.'.*invalidValueTreatment"),
        (pmml(Field(when(1, "lessThan", 0) + when(2, "isNotMissing"), declared=value(9, "missing"))), "'x' at 9"),
        (pmml(Field(when(1, "isNotMissing"), kind="string")), "'x' when it is missing"),
        (pmml(Field(HOMES + when(9), "x", "string", "", 'missingValueTreatment="returnInvalid"')), "missingValueT"),
        (pmml(Field(BINS, mined='invalidValueTreatment="asValue"')), "invalidValueReplacement"),
        (pmml(Field(BINS, mined='invalidValueTreatment="drop"')), "unknown invalidValueTreatment"),
        (pmml(Field(BINS, mined='usageType="supplementary"')), "usageType"),
        (pmml(Field(BINS, declared=interval("open", 0, 1))), "closure"),
        (pmml(Field(BINS, declared=UNIT + value(5, "valid"))), "Interval"),
        (pmml(Field(BINS), more="<Characteristic/>"), "no Attribute that can hold"),
        (pmml(Field(BINS, characteristic='reasonCode="A"'), model=""), "no baselineScore"),
        (pmml(Field(when(1, "isMissing", code="A") + BINS), model='baselineScore="1"'), "without a reasonCode"),
        (pmml(CODED, model='reasonCodeAlgorithm="other"'), "reason_algorithm"),
        (pmml(CODED, model='baselineScore="5"', more=f"<Characteristic>{when(4)}</Characteristic>"), "constant"),
        (
            pmml(CODED, model='baselineScore="5"', more=f'<Characteristic reasonCode="B">{BINS}</Characteristic>'),
            "once",
        ),
    ],
    ids=lambda each: each if len(each) < 60 else "",
)
def test_what_is_not_honoured_is_refused_by_name(text, words):
    with pytest.raises(lg.LpgameError, match=words):
        read(text)


def test_constants_with_a_bracket_are_in_cdata():
    text = pmml_of_card(lg.Scorecard({"x": {"<1": 0, "1+": 5, "code none": 3}}, 1))
    constants = [part.partition(">")[2].partition("</Constant>")[0] for part in text.split("<Constant")[1:]]
    bracketed = [each for each in constants if "]" in each]
    assert bracketed and all(each.startswith("<![CDATA[") and each.endswith("]]>") for each in bracketed)


def random_field(draw, name):
    """A field with random predicates and declarations, and the cells that try them."""
    kind = draw.choice(["double", "float", "integer", "string"])
    cells = {"string": ["a", "b", "c d", "e]", "f"], "integer": [-9, 0, 1, 2, 3, 7, 8]}.get(kind)
    cells = cells or [-9.0, 0.0, 0.1, 0.3, 0.7, 2.5, 30.0]
    operators = ["equal"] if kind == "string" else ["equal", "lessThan", "lessOrEqual", "greaterThan", "greaterOrEqual"]
    points = iter(draw.sample(range(-200, 200), 6))
    attributes = "".join(when(next(points), draw.choice(operators), draw.choice(cells), name) for _ in range(4))
    attributes += when(next(points), "isMissing", name=name) * (draw.random() < 0.7)
    attributes += when(next(points)) * (draw.random() < 0.9)
    first, second = sorted(draw.sample(cells, 2))
    declared = [value(first, "invalid") + value(second, "missing"), value(first, "valid") + value(second, "valid"), ""]
    treatments = ['"asIs"', '"asMissing"', f'"asValue" invalidValueReplacement="{second}"', '"returnInvalid"']
    others = ["", f'missingValueReplacement="{second}"']
    if kind != "string":
        declared.append(interval(draw.choice(["openOpen", "openClosed", "closedOpen", "closedClosed"]), first, second))
        low, high = sorted(draw.sample(cells, 2))
        others += [
            f'outliers="{each}" lowValue="{low}" highValue="{high}"' for each in ("asMissingValues", "asExtremeValues")
        ]
    mined = f"invalidValueTreatment={draw.choice(treatments)} {draw.choice(others)}"
    further = ["new"] if kind == "string" else [type(first)(each) for each in (-50, 5, 50)]
    return Field(attributes, name, kind, draw.choice(declared), mined), [None, *cells, *further]


SEEDS = range(60)


def test_random_cards_score_as_in_jpmml_or_are_refused_for_a_cause(judge):
    refusals = 0
    for seed in SEEDS:
        draw = random.Random(seed)
        (first, xs), (second, zs) = random_field(draw, "x"), random_field(draw, "z")
        rows = [{"x": xs[at % len(xs)], "z": zs[(at + seed) % len(zs)]} for at in range(11)]
        text = pmml(first, second, model=f'useReasonCodes="false" initialScore="{seed}"')
        try:
            card = read(text, cutoff=seed)
        except lg.LpgameError as error:
            assert str(error).startswith(("It has no points for 'x'", "It has no points for 'z'")), seed
            refusals += 1
            continue
        scored = check_scores(card, rows, judge(text, rows))
        ours = pmml_of_card(card)
        assert read(ours, None) == card, seed
        if scored:
            results = judge(ours, scored)
            assert check_scores(card, scored, results) == scored, seed
            assert their_reasons(results) == our_reasons(card, scored), seed
    assert 0 < refusals < len(SEEDS) / 2


def test_checks_are_those_of_a_brute_force(judge):
    for card, rows, expected in cases(20, ONE_INFINITY):
        text = pmml_of_card(card)
        assert read(text) == card
        results = judge(text, records(rows))
        # The card has a column named checks.
        assert [(each["points"], each["decision"], each["card_checks"]) for each in results] == expected


@pytest.mark.parametrize("name", ["bell\x07", "a\rb"])
def test_a_check_that_xml_cannot_name_is_refused(name):
    with pytest.raises(lg.LpgameError, match="cannot name the check"):
        pmml_of_card(lg.Scorecard({"x": {"a": 0, "b": 1}}, 1, checks={name: ["x"]}))
