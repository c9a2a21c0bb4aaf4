"""What audits, attacks, cards and the like show in a notebook. Importing it registers each display."""

from collections.abc import Mapping

from lpgame.auditing.audit import Audit
from lpgame.auditing.plan import Plan
from lpgame.model.results import Evaluation, Result
from lpgame.report.audit import describe_audit
from lpgame.report.blocks import Paragraph, Table
from lpgame.report.cards import attack_data, comparison_data, describe_attack, describe_comparison
from lpgame.report.data import audit_data
from lpgame.report.html import as_notebook
from lpgame.report.monitoring import describe_monitoring, monitoring_data
from lpgame.report.tables import SHOWN_SETS
from lpgame.report.wording import Words, amount, listing, percent, printable
from lpgame.runtime.display import html_of
from lpgame.scorecards.advice.comparison import Comparison
from lpgame.scorecards.attack.frozen import FrozenAttack
from lpgame.scorecards.cards.card import Scorecard
from lpgame.scorecards.cards.content import UNSEEN_LABEL
from lpgame.scorecards.monitor.monitor import Monitoring
from lpgame.tables.sections import Nouns


@html_of.register
def _audit(audit: Audit) -> str:
    return as_notebook(describe_audit(audit_data(audit), full=False))


@html_of.register
def _frozen_attack(attack: FrozenAttack) -> str:
    words = Words(**Nouns().model_dump(), currency="")  # an attack does not keep its scenario
    return as_notebook(describe_attack(attack_data(attack), words))


@html_of.register
def _comparison(comparison: Comparison) -> str:
    words = Words.of_scenario(comparison.split.training.scenario)
    return as_notebook(describe_comparison(comparison_data(comparison), words))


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
    players = Table("Players who show another level", ["Attribute", "Share"], moved)
    return as_notebook([Table(title, ["Figure", "Value"], figures), players])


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
    return as_notebook([Table(title, ["Attribute", "Level", "Points"], rows, text_columns=2)])


@html_of.register
def _plan(plan: Plan) -> str:
    adversary = "individuals" if plan.against == "individuals" else "one coordinated adversary"
    advice = f"buy {listing(plan.checks)}, for {amount(plan.price)}" if plan.checks else "buy no check"
    options = plan.options.head(SHOWN_SETS).to_dict("records")
    rows = []
    for place, each in enumerate(options):
        tie = "tied" if each["is_tied"] and place > 0 else ""
        rows.append([listing(each["checks"]), each["basis"], amount(each["price"]), amount(each["score"]), tie])
    title = f"The best {len(rows)} of {len(plan.options)} sets tried"
    verdict = Paragraph(
        f"Against {adversary}, {advice}. The expected cost is then {amount(plan.expected_cost)} "
        "for each applicant, before the price of any checks."
    )
    return as_notebook([verdict, Table(title, ["Checks", "Basis", "Price", "Score", ""], rows, text_columns=2)])


@html_of.register
def _monitoring(watch: Monitoring) -> str:
    return as_notebook(describe_monitoring(monitoring_data(watch), Words.of_scenario(watch.scenario)))
