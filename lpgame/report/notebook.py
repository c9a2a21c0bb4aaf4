"""How audits, results, cards, attacks and plans show themselves in a notebook. Importing it registers them."""

from collections.abc import Mapping, Sequence
from html import escape

from lpgame.auditing.audit import Audit
from lpgame.cards.card import UNSEEN_LABEL, Scorecard
from lpgame.decisions.verification import Plan
from lpgame.individuals.attack import FrozenAttack
from lpgame.model.results import Evaluation, Result
from lpgame.report import findings, tables
from lpgame.report.data import audit_data, frozen_data, plain
from lpgame.report.tables import Table
from lpgame.report.wording import amount, listing, percent, printable
from lpgame.runtime.display import html_of

_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"  # or MathJax would typeset whatever stands between two dollar signs
_SHOWN_OPTIONS = 10


@html_of.register
def _audit(audit: Audit) -> str:
    data = audit_data(audit)
    answers = [f"<p><b>{escape(each['question'])}</b> {escape(each['answer'])}</p>" for each in data["answers"]]
    title = f"<h4>{escape(printable(data['about']['title']))}</h4>"
    return _block(title, _paragraph(findings.heading(data)), *answers, _table(tables.rules(data)))


@html_of.register
def _evaluation(state: Evaluation) -> str:
    title = "A strategy against the retrained classifier"
    figures = [
        ["Expected cost", amount(state.expected_cost)],
        ["Error", percent(state.error)],
        ["Miss rate", percent(state.miss_rate)],
        ["False alarm rate", percent(state.false_alarm_rate)],
        ["The adversary's gain", amount(state.gain)],
    ]
    if isinstance(state, Result):
        title = "The best strategy found against the retrained classifier"
        figures += [["No strategy gains more than", amount(state.gain_bound)], ["Status", str(state.status)]]
    moved = [[printable(name), percent(share)] for name, share in state.moved.items()]
    return _block(
        _table(Table(title, ["Figure", "Value"], figures)),
        _table(Table("Players who show another level", ["Attribute", "Share"], moved)),
    )


@html_of.register
def _scorecard(card: Scorecard) -> str:
    rows = []
    for name, points in card.points.items():
        if isinstance(points, Mapping):
            levels = list(points.items())
        else:
            levels = [(f"level {level}", each) for level, each in enumerate(points)]
        if name in card.unseen_points:
            levels.append((UNSEEN_LABEL, card.unseen_points[name]))
        rows += [[printable(name), printable(label), f"{each:g}"] for label, each in levels]
    title = f"Approves at {card.cutoff:g} points or more"
    return _block(_table(Table(title, ["Attribute", "Level", "Points"], rows, text_columns=2)))


@html_of.register
def _frozen_attack(attack: FrozenAttack) -> str:
    rows = [
        ["Expected cost", amount(attack.expected_cost_today), amount(attack.expected_cost)],
        ["Bad applicants approved", percent(attack.initial_miss_rate), percent(attack.miss_rate)],
        ["Good applicants declined", percent(attack.initial_false_alarm_rate), percent(attack.false_alarm_rate)],
    ]
    return _block(
        _table(Table(f"Individuals against {attack.score}", ["", "Today", "Gamed"], rows)),
        _paragraph(f"Having no classifier costs {amount(attack.cost_without_classifier)}."),
        _table(tables.attack_columns(plain(frozen_data(attack)))),
        *map(_paragraph, findings.capped_attack(attack)),
    )


@html_of.register
def _plan(plan: Plan) -> str:
    adversary = "individuals" if plan.against == "individuals" else "one coordinated adversary"
    advice = f"buy {listing(plan.checks)}, for {amount(plan.price)}" if plan.checks else "buy no check"
    options = plan.options.head(_SHOWN_OPTIONS).to_dict("records")
    rows = []
    for place, each in enumerate(options):
        tie = "tied" if each["is_tied"] and place > 0 else ""
        rows.append([listing(each["checks"]), each["basis"], amount(each["price"]), amount(each["score"]), tie])
    title = f"The best {len(rows)} of {len(plan.options)} sets tried"
    return _block(
        _paragraph(
            f"Against {adversary}, {advice}. The expected cost is then {amount(plan.expected_cost)} "
            "for each applicant, before the price of any checks."
        ),
        _table(Table(title, ["Checks", "Basis", "Price", "Score", ""], rows, text_columns=2)),
    )


def _block(*parts: str) -> str:
    return f'<div class="{_NO_FORMULAS}">{"".join(parts)}</div>'


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(table: Table) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        sides = ["left" if at < table.text_columns else "right" for at in range(len(cells))]
        marked_up = [
            f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>' for cell, side in zip(cells, sides, strict=True)
        ]
        return f"<tr>{''.join(marked_up)}</tr>"

    if not table.rows:
        return ""
    body = "".join(row("td", cells) for cells in table.rows)
    return f"{_paragraph(table.title)}<table><thead>{row('th', table.header)}</thead><tbody>{body}</tbody></table>"
