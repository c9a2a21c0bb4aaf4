"""The description of an audit: which blocks it shows, and in which order. It is made from the plain data alone."""

import itertools

from lpgame.report import charts, tables
from lpgame.report.blocks import Answers, Block, Bullets, Figure, Heading, Only, Pair, Paragraph, Section
from lpgame.report.validation import describe_validation
from lpgame.report.wording import Data, Words, capitalised, headroom_in_words, listing, percent, printable, row_counts


def describe_audit(data: Data, *, full: bool) -> list[Block]:
    """The first screen, and then either all the details or just the cautions."""
    answers = Answers({each["question"]: each["answer"] for each in data["answers"]})
    coordinated = Paragraph(" ".join(data["coordinated"]))
    first_screen: list[Block] = [
        _heading(data),
        Pair([answers, _costs(data)], id="first-screen"),
        Section("The outcome against one coordinated adversary", [coordinated], id="coordinated"),
    ]
    if full:
        return [*first_screen, *_details(data)]
    return [
        *first_screen,
        Bullets([*_stability_in_words(data), *data["cautions"]], title="Notes"),
        Only("notebook", _card(data)),
        Only("text", [Paragraph("--full adds the details.")]),
    ]


def card_in_brief(data: Data) -> Bullets:
    """The card to deploy, with a sentence for each attribute. It is empty if the advice is no card."""
    table = tables.card(data)
    sentences = [
        f"{name}: {'; '.join(f'{level} = {points}' for _, level, points in rows)}"
        for name, rows in itertools.groupby(table.rows, key=lambda row: row[0])
    ]
    return Bullets(sentences, title=table.title)


def _certainty(data: Data) -> list[str]:
    """What is proven. A saved check without `climbed_gain` credits annealing with the better of two runs."""
    saved = "Annealing, run as a check, reached"
    true = "The better of annealing and a hill climb from the search's answer reached"
    return [sentence.replace(saved, true) for sentence in data["certainty"]]


def _details(data: Data) -> list[Block]:
    """The page has each note beside what it bears on. The text cannot fold, so it leads with its tables."""
    rule, frozen = printable(data["about"]["score"]), data["frozen"]
    further_notes = [note for note in data["notes"] if note not in data["cautions"]]
    for_comparison = [tables.plan_curve(data), tables.stress_runs(data)]
    return [
        Only("page", [Section("Before you rely on this", [Bullets(data["cautions"])], id="cautions")]),
        *_card(data),
        _folded("Two rules side by side", tables.side_by_side(data)),
        _folded("If more or fewer game it", tables.strategic_shares(data)),
        _folded("The checks", tables.check_options(data)),
        _folded("The rules compared", Only("page", [tables.rules(data), _rules_explained(data)])),
        _folded("How much better any rule could do", Bullets(headroom_in_words(data))),
        _folded(
            f"How {rule} is gamed",
            tables.never_retrained(data),
            tables.cost_to_pass(frozen),
            tables.attack_columns(frozen),
        ),
        _folded("Gini, KS and the bad rate", tables.ranking(data), _bad_rates(data)),
        _folded(
            "Assumptions and notes",
            Only("page", [Bullets(data["assumptions"]), Bullets(further_notes, title="Notes")]),
        ),
        _folded("Stability over time", tables.stability(data["stability"])),
        _folded(
            "The coordinated adversary in detail",
            tables.on_rows(data),
            tables.by_model(data),
            _retrained(data),
            Only("page", [Bullets(_certainty(data)), *for_comparison]),
        ),
        _folded(
            "The attributes, against the coordinated adversary",
            tables.attributes_alone(data),
            tables.attributes_faked(data),
            Only("page", _attributes_in_charts(data)),
        ),
        Only(
            "text",
            [
                *for_comparison,
                _largest_moves(data),
                Bullets(data["assumptions"], title="Assumptions"),
                Bullets(_certainty(data), title="What is proven"),
                Bullets(data["notes"], title="Notes"),
            ],
        ),
    ]


def _card(data: Data) -> list[Block]:
    """The card to deploy, with its validation unless the audit was saved without one."""
    if validation := data["advice"].get("validation"):
        return describe_validation(validation, Words.of(data["about"]), is_folded=True)
    return [_folded("The card", tables.card(data))]


def _folded(title: str, *blocks: Block) -> Section:
    return Section(title, blocks, is_folded=True)


def _heading(data: Data) -> Heading:
    """What was audited, in which money, and by which version."""
    about, count = data["about"], len(data["attributes"])
    size = f"{row_counts(data['rows'])}; {count} {'attribute' if count == 1 else 'attributes'}"
    origin = [f"Table {printable(about['table'])}"] if about["table"] else []
    origin.append(f"amounts in {printable(about['currency']) or 'the unit of miss_cost'}")
    origin.append(f"lpgame {printable(about['version'])}")
    return Heading(printable(about["title"]), [size, capitalised("; ".join(origin))])


def _costs(data: Data) -> Figure:
    current, basis = data["individuals"]["current"], tables.basis(data)
    measured_on = basis
    if current["basis"] != basis:
        measured_on += f", but {printable(data['about']['score'])} on {current['basis']}"
    note = (
        "Shorter is better. A bar that passes the dashed line costs more than having no classifier. "
        f"Gamed is the mean at {listing(current['by_cost_factor'])} times the costs of faking. "
        f"Measured on {measured_on}."
    )
    caption = f"What each rule costs, today and once {Words.of(data['about']).many} game it"
    return Figure(caption, charts.rule_costs(data), note, table=tables.rules(data), id="costs")


def _retrained(data: Data) -> Bullets:
    """The paper's classifier against individuals, where the user's rule has taken its place among the rules."""
    words, costs = Words.of(data["about"]), data["individuals"]["retrained"]
    sentence = (
        f"Against individuals, a Naive Bayes that is retrained round after round costs "
        f"{words.money(costs['expected_cost_today'])} today and {words.money(costs['expected_cost'])} once gamed."
    )
    return Bullets([sentence] if data["about"]["is_own_score"] else [])


def _stability_in_words(data: Data) -> list[str]:
    rows = tables.stability(data["stability"]).rows
    indices = ", ".join(f"{name} {index}" for name, _, index in rows)
    return [f"Population stability index (PSI): {indices}."] if rows else []


def _rules_explained(data: Data) -> Bullets:
    names = tables.rule_names(data)
    meanings = {
        "current": f"stays as it is, whatever {Words.of(data['about']).many} do",
        "retrained": "is fitted again, round after round, while they respond to it",
        "fixed_only": "is a logistic regression on the columns that cannot be faked",
        "drop_cheap": "is one on the columns that are dear to fake",
        "hardened": "is a points table fitted to cost little once it is gamed",
    }
    return Bullets([f"{name} {meanings[rule]}." for rule, name in names.items()], terms=list(names.values()))


def _bad_rates(data: Data) -> Figure:
    rule, basis = printable(data["about"]["score"]), data["ranking"]["basis"]
    caption = f"The bad rate of {rule} as its cut-off moves, on {basis}"
    return Figure(caption, charts.bad_rate_curves(data), id="bad-rates")


def _attributes_in_charts(data: Data) -> list[Block]:
    words, details = Words.of(data["about"]), data["details"]
    by_name = {each["name"]: each for each in data["attributes"]}
    remark = "The charts show the equilibrium of the game on all attributes together."
    if len(details) < len(by_name):
        remark += f" Only the {len(details)} strongest attributes have charts."
    return [Paragraph(remark, is_aside=True), *(_attribute(by_name[each["name"]], each, words) for each in details)]


def _attribute(attribute: Data, detail: Data, words: Words) -> Section:
    """One attribute at the paper's equilibrium: its largest moves, its shares, and who shows what."""
    caption = "Who shows each level"
    if detail["levels_left_out"]:
        caption += f", without the {detail['levels_left_out']} rarest"
    figures = [Figure(caption, charts.level_shares(detail, words), style="shares")]
    faked_by = f"Faked by {percent(attribute['moved'])}"
    flows = charts.flows(detail, attribute["moved"], words)
    if flows is not None:
        figures.append(Figure(faked_by, flows, style="flows"))

    players = f"the bad {words.many} who are willing to fake"
    in_words: list[Block] = []
    if attribute["largest_moves"]:
        moves = [f"{_move_in_words(move, words)}." for move in attribute["largest_moves"]]
        in_words = [Paragraph(f"Of {players}:"), Bullets(moves)]
    elif flows is None:
        in_words = [Paragraph(f"{faked_by} of {players}.")]
    return Section(printable(attribute["name"]), [*in_words, Pair(figures)])


def _largest_moves(data: Data) -> Bullets:
    words = Words.of(data["about"])
    sentences = []
    for each in sorted(data["attributes"], key=lambda each: -each["moved"]):
        if each["largest_moves"]:
            moves = "; ".join(_move_in_words(move, words) for move in each["largest_moves"])
            sentences.append(f"{printable(each['name'])}: {moves}.")
    return Bullets(sentences or ["None pays."], title="The largest moves at the equilibrium, as shares of the players")


def _move_in_words(move: Data, words: Words) -> str:
    price = f"paying {words.money(move['cost'])} each" if move["cost"] else "at no cost"
    purpose = " (giving up, so that the rest look better)" if move["gives_up"] else ""
    levels = f"have {printable(move['true'])} but show {printable(move['shown'])}"
    return f"{percent(move['share'])} {levels}, {price}{purpose}"
