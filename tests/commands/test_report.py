import base64
import json
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

import lpgame as lg
from support import program

RATES = ("expected_cost", "error", "miss_rate", "false_alarm_rate")


def opened(path):
    """What a browser finds on the page, after checking that it neither complains nor asks for anything."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page, trouble, requests = browser.new_page(), [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: trouble.append(happening))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        found = page.evaluate(
            """({
                tables: Object.fromEntries([...document.querySelectorAll("table")].map(table =>
                    [table.id, [...table.tBodies[0].rows].map(row => [...row.cells].map(cell => cell.innerText))])),
                pictures: [...document.images].map(image => [image.src, image.naturalWidth]),
                scripts: document.scripts.length,
                text: document.body.innerText,
            })"""
        )
    assert (trouble, found["scripts"]) == ([], 0)
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert all(width > 0 for _, width in found["pictures"])
    return found


def assert_shows(found, data):
    def check(cells, figures, names):
        for cell, name in zip(cells, names, strict=True):
            number = cell.split(" ± ")[0].replace(",", "")
            scale, digits = 100 if number.endswith("%") else 1, len(number.rstrip("%").partition(".")[2])
            assert float(number.rstrip("%")) == pytest.approx(scale * figures[name], abs=0.501 * 10**-digits)

    for row, state in enumerate(("initial", "equilibrium", "worst_case")):
        check(found["tables"]["rows"][row][1:], data["holdout"][state], (*RATES, "auc"))
        check(found["tables"]["model"][row][1:], data[state], (*RATES, "auc", "gain"))
    check(found["tables"]["frozen"][0][1:], data["frozen"], (*RATES, "initial_miss_rate"))
    assert found["text"].index(data["verdict"][0]) < found["text"].index("Assumptions")


def test_the_report_on_the_bundled_loans(lpgame, tmp_path):
    data = json.loads(lpgame("demo", "--json", "--folds", 2, "--report", "r.html", "--cost-factor", 10))
    assert data["rows"] == {"good": 9340, "bad": 517, "left_out": 0}
    assert_shows(opened(tmp_path / "r.html"), data)
    moved = [each["moved"] for each in data["attributes"]]
    assert min(moved) == pytest.approx(0, abs=1e-9) and max(moved) > 0.1


def test_the_report_on_hostile_labels(lpgame, files, tmp_path):
    lpgame("audit", *files, "--folds", 2, "--report", "r.html")
    found = opened(tmp_path / "r.html")
    assert_shows(found, json.loads(lpgame("audit", *files, "--folds", 2, "--json")))
    assert '</title><script>alert("x")</script> $x^$' in found["text"] and "the advice" in found["text"]
    drawn = [
        text
        for source, _ in found["pictures"]
        for text in ElementTree.fromstring(base64.b64decode(source.split(",")[1])).itertext()
    ]
    assert any(text.startswith(r"$\frac$ [/bold]") for text in drawn)


def test_plots_take_and_return_axes():
    game = lg.Game([lg.Attribute("$x$", [20, 80], [70, 30], ["$a_$", "b"], lg.flat(10))], 100)
    figure = Figure()
    shares, flows, curve = figure.subplots(1, 3)
    assert (
        lg.plot_shares(lg.solve(game), "$x$", shares) is shares and lg.plot_flows(lg.solve(game), "$x$", flows) is flows
    )
    assert lg.plot_thresholds(lg.cost_thresholds(game, "$x$"), ax=curve).lines[0].get_ydata() == pytest.approx(
        [0.5, 0.25, 0.25]
    )
    assert [bar.get_height() for bar in shares.patches] == pytest.approx([0.2, 0.8, 0.7, 0.3, 0.2, 0.8])
    figure.draw_without_rendering()
