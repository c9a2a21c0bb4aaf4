"""Any description, and not just an audit's, is laid out by all three renderers."""

import subprocess
import sys
from html import escape
from pathlib import Path

import pytest

from lpgame.report.blocks import (
    Answers,
    Axis,
    Bar,
    BarChart,
    BarGroup,
    Bullets,
    Figure,
    Heading,
    Only,
    Pair,
    Paragraph,
    Section,
    Table,
)
from lpgame.report.html import as_page
from lpgame.report.notebook import as_notebook
from lpgame.report.text import as_text

RENDERERS = {"text": as_text, "page": as_page, "notebook": as_notebook}
CHART = BarChart(["Seen"], [BarGroup("in the chart", [Bar(3, "3")])], Axis(3, "Rows", str))

each_medium = pytest.mark.parametrize("medium", RENDERERS)


@each_medium
def test_every_block_is_shown_in_order_and_as_plain_text(medium):
    words = [f"<u>{letter}" for letter in "abcdefghij"]
    title, fact, question, answer, sentence, label, bullet, caption, name, cell = words
    description = [
        Heading(title, [fact]),
        Pair([Answers({question: answer}), Paragraph(sentence)]),
        Section("More", [Bullets([bullet], title=label), Table(caption, [name], [[cell]])], is_folded=True),
    ]
    shown = RENDERERS[medium](description)
    places = [shown.index(word if medium == "text" else escape(word)) for word in words]
    assert places == sorted(places)
    assert ("<u>" in shown) == (medium == "text")


@each_medium
def test_what_is_empty_leaves_no_trace(medium):
    render, empty = RENDERERS[medium], [Table("Table", ["Name"], []), Bullets((), title="Notes")]
    assert render([Paragraph("One"), Section("Section", [Pair(empty)])]) == render([Paragraph("One")])


@each_medium
def test_a_block_can_be_kept_to_one_medium(medium):
    shown = RENDERERS[medium]([Only(each, [Paragraph(f"for the {each}")]) for each in RENDERERS])
    assert [each for each in RENDERERS if f"for the {each}" in shown] == [medium]


@each_medium
def test_a_table_stands_in_for_a_chart_that_cannot_be_drawn(medium):
    shown = RENDERERS[medium]([Figure("Rows", CHART, table=Table("Rows", ["Name"], [["in the table"]]))])
    assert ("in the chart" in shown, "in the table" in shown) == (medium == "page", medium != "page")


def test_the_text_loads_nothing_that_only_the_page_needs():
    code = "import sys, lpgame as lg; lg.audit_text(lg.read_audit(sys.argv[1]), full=True); print(*sys.modules)"
    saved = Path(__file__).parent / "audits" / "version1.json"
    loaded = subprocess.run([sys.executable, "-c", code, saved], capture_output=True, text=True, check=True).stdout
    assert {"matplotlib", "jinja2", "lpgame.report.text"} & set(loaded.split()) == {"lpgame.report.text"}
