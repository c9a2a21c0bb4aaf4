"""The page in a real browser, and the plots."""

import copy
import itertools
import json
import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

import lpgame as lg
from lpgame.report.audit import describe_audit
from lpgame.report.html import as_page
from support import loans, program

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
NAME = '</title><script>alert("x")</script> $x^$ \x1b[31m'
LEVELS = {"Rent": '"><img src="x.png" onerror=alert(1)>', "Own": r"$\frac$ [/bold] \x07 中文" + "w" * 60}
TITLE = "</title></style><b>Q3</b> & more"
RATES = ("expected_cost", "error", "miss_rate", "false_alarm_rate")

both_widths = pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def audit():
    """Unequal stakes, so that cost and error differ, a check worth buying, and labels that try to be markup."""
    table = loans(600)[0].replace({"home": LEVELS}).rename(columns={"home": NAME})
    scenario = lg.Scenario(
        label="status",
        bad=["Charged Off"],
        title=TITLE,
        currency="$",
        nouns={"one": "<i>order", "many": "<i>orders", "approved": "shipped", "declined": "held"},
        profit=1000,
        bad_share=0.3,
        miss_cost=6000,
        false_alarm_cost=2000,
        bins=3,
        attributes={"score": {"per_level": 20}, NAME: {"flat": 60}},
        checks=[{"name": "<u>visit", "price": 5, "attributes": {"score": {"fixed": True}}}],
    )
    return lg.audit(table, scenario, folds=2)


@pytest.fixture(scope="module")
def data(audit):
    return json.loads(json.dumps(lg.audit_data(audit)))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page of some data. Afterwards, checks that the browser neither complained nor asked for anything."""
    page, path, trouble, requests = browser.new_page(), tmp_path / "page.html", [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happening: trouble.append(happening))
    page.on("request", lambda request: requests.append(request.url))

    def opened(data, screen=DESKTOP, *, unfolded=True):
        lg.write_report(data, path)
        page.set_viewport_size(screen)
        page.goto(path.as_uri())
        if unfolded:
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        return page

    yield opened
    page.close()
    assert trouble == []
    assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}


def boxes(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(each => each.getBoundingClientRect().toJSON())")


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def assert_shown(text, value):
    """The text's first number is the value, to the digits that it has."""
    number, decimals, unit = re.search(r"(-?[\d,]+(?:\.(\d+))?)(%?)", text).groups("")
    expected = 100 * value if unit else value
    assert float(number.replace(",", "")) == pytest.approx(expected, abs=0.501 * 10 ** -len(decimals))


def charted_costs(data):
    """Today's and the attacked cost of the five rules and then of the advice, which pays for its checks."""
    advice, names = data["advice"], ("expected_cost_today", "expected_cost")
    assert advice["checks"] and len(data["individuals"]) == 5
    of_rules = [rule[name] for rule in data["individuals"].values() for name in names]
    return of_rules + [advice[name] + advice["price"] for name in names]


@both_widths
def test_the_main_chart_draws_the_expected_costs_of_the_json_to_scale(show, data, screen):
    page, costs = show(data, screen, unfolded=False), charted_costs(data)
    for text, cost in zip(texts(page, "#costs .value"), costs, strict=True):
        assert text.startswith("$")
        assert_shown(text, cost)

    ticks = [float(text.replace(",", "")) for text in texts(page, "#costs .tick")]
    centres = [box["left"] + box["width"] / 2 for box in boxes(page, "#costs .tick")]
    ends = [box["right"] for box in boxes(page, "#costs .bar")]
    assert ends == pytest.approx(np.interp(costs, ticks, centres), abs=2)
    line = np.interp(data["no_classifier"]["expected_cost"], ticks, centres)
    assert [box["left"] for box in boxes(page, "#costs .line")] == pytest.approx([line] * 6, abs=2)
    assert texts(page, "#costs .axis-title") == ["Expected cost per <i>order, in $"]


@both_widths
def test_the_tables_hold_the_figures_of_the_json(show, data, screen):
    page = show(data, screen)
    for row, state in enumerate(("initial", "equilibrium", "worst_case"), start=1):
        for table, figures in (("rows", data["holdout"][state]), ("model", data[state])):
            cells = texts(page, f"#{table} tbody tr:nth-child({row}) .number")
            for text, name in zip(cells[:5], (*RATES, "auc"), strict=True):
                assert_shown(text, figures[name])
    for row, state in enumerate(("today", "attacked"), start=1):
        for name, label in (("auc", "AUC"), ("gini", "Gini"), ("ks", "KS")):
            (text,) = texts(page, f"#ranking tbody tr:nth-child({row}) [data-label={label}]")
            assert_shown(text, data["ranking"][state][name])


def test_the_curves_are_those_of_the_json(show, data):
    page = show(data)
    top = float(texts(page, "#bad-rates .area .tick")[-1].rstrip("%")) / 100
    lines = page.eval_on_selector_all("polyline", "all => all.map(line => [...line.points].map(at => [at.x, at.y]))")
    for points, state in zip(lines, ("today", "attacked"), strict=True):
        across, up = np.transpose(points) / 100
        assert across == pytest.approx(data["ranking"][state]["approval_rates"], abs=1e-3)
        assert up * top == pytest.approx(data["ranking"][state]["bad_rates"], abs=1e-3)


@both_widths
def test_the_answers_lead_and_the_rest_folds_away(show, data, screen):
    page = show(data, screen, unfolded=False)
    assert texts(page, "#answers p") == [each["answer"] for each in data["answers"]]
    assert page.evaluate("document.documentElement.scrollHeight") <= 3 * screen["height"]
    assert page.locator("table:visible").count() == 0
    assert texts(page, "#first-screen + section h2") == ["The outcome against one coordinated adversary"]
    if screen is DESKTOP:
        assert boxes(page, "#first-screen")[0]["bottom"] <= screen["height"]


def test_folded_sections_are_printed(show, data):
    page = show(data, unfolded=False)
    page.emulate_media(media="print")
    assert page.locator("table:visible").count() == page.locator("table").count() > 5


@both_widths
def test_nothing_overflows_and_no_labels_overlap(show, data, screen):
    page = show(data, screen)
    assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
    labels = boxes(page, "figure .label")
    assert len(labels) > 50 and min(box["left"] for box in labels) >= 0
    for one, other in itertools.combinations(labels, 2):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
        assert min(across, down) < 1, (one, other)
    for figure in page.locator("figure").all():
        assert figure.locator(".tick").count() >= 2 and figure.locator(".axis-title").inner_text()


def test_users_text_stays_text_and_the_words_are_the_scenarios(show, data):
    page = show(data)
    text = page.inner_text("body")
    assert page.title() == TITLE == page.inner_text("h1")
    assert page.locator("script, img, u").count() == 0
    for shown in (NAME.replace("\x1b", "\\x1b"), *LEVELS.values(), "<u>visit", "<i>orders shipped"):
        assert shown in text
    assert re.findall("bad object|everyone alike|by the model|worst.case|applicant", text.lower()) == []


def with_one_move(data, share):
    """The data, but that so many fake the first attribute, all by the same move."""
    changed = copy.deepcopy(data)
    detail = changed["details"][0]
    flows = np.diag(detail["bad"])
    flows[0, :2] += [-share, share]
    changed["details"] = [detail | {"flows": flows.tolist()}]
    for attribute in changed["attributes"]:
        attribute["moved"] = share
    return changed


def test_a_heat_map_has_a_scale_on_which_a_rare_move_is_pale(show, data):
    assert show(with_one_move(data, 1e-5)).locator(".heat").count() == 0
    page = show(with_one_move(data, 0.002))
    assert texts(page, ".flows figcaption") == ["Faked by 0.2%"] and texts(page, ".flows .tick")[0] == "0%"
    colour = page.eval_on_selector(".heat .fakes", "cell => getComputedStyle(cell).backgroundColor")
    assert 0.98 < min(map(float, re.findall(r"[\d.]+", colour))) < 1


def test_saved_data_gives_the_same_page(audit, data, tmp_path):
    lg.write_report(audit, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == as_page(describe_audit(data, full=True))


def test_the_command_writes_the_page_of_its_json(lpgame, files, tmp_path):
    data = json.loads(lpgame("audit", *files, "--folds", 0, "--json", "--report", "r.html"))
    assert (tmp_path / "r.html").read_text(encoding="utf-8") == as_page(describe_audit(data, full=True))


def test_the_plots_of_an_audit_show_expected_cost(audit, data):
    figure = Figure()
    states, rules, ranks = figure.subplots(3)
    on_rows = [data["holdout"][state]["expected_cost"] for state in ("initial", "equilibrium", "worst_case")]
    widths = [bar.get_width() for bar in lg.plot_states(audit, states).patches]
    assert widths == pytest.approx([on_rows[0], data["frozen"]["expected_cost"], *on_rows[1:]])
    today, attacked = lg.plot_rules(audit, rules).containers
    assert [bar.get_width() for pair in zip(today, attacked, strict=True) for bar in pair] == pytest.approx(
        charted_costs(data)
    )
    assert rules.lines[0].get_xdata()[0] == pytest.approx(data["no_classifier"]["expected_cost"])
    assert len(lg.plot_ranks(audit, ranks).get_yticklabels()) == 2
    figure.draw_without_rendering()


def test_plotted_flows_share_one_scale():
    game = lg.Game([lg.Attribute("home", [20, 80], [70, 30], cost=lg.flat(10))], 100)
    result = lg.evaluate(game, {"home": [[0.6999, 0.0001], [0, 0.3]]})
    ax = lg.plot_flows(result, "home", Figure().subplots())
    assert ax.get_title() == "Faked by 0.0%" and len(ax.figure.axes) == 2
    assert ax.images[1].norm(0.0001) < 0.01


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
