"""The commands that fit a scorecard, attack one, score with one, and monitor one."""

from pathlib import Path
from typing import Annotated, Any

import typer

import lpgame as lg
from lpgame.cli import options
from lpgame.cli.endings import long_run
from lpgame.model.errors import check_choice
from lpgame.report.cards import attack_data, comparison_data, describe_attack, describe_comparison
from lpgame.report.data import json_text
from lpgame.report.monitoring import describe_monitoring, monitoring_data
from lpgame.report.text import as_text
from lpgame.report.wording import Words, printable
from lpgame.runtime.output import check_writable


def fit(
    data: options.Data,
    scenario: options.ScenarioFile,
    out: options.CardOut = None,
    dialect: Annotated[
        str | None,
        typer.Option(help="The database for an --out that ends in .sql, such as postgres or mariadb.", metavar="NAME"),
    ] = None,
    check: Annotated[
        list[str] | None, typer.Option(help="A check of the scenario to buy; repeat for more.", metavar="NAME")
    ] = None,
    card: Annotated[
        Path | None, typer.Option("--card", help=f"Your own card, to compare. {options.CARD_HELP}", metavar="CARD")
    ] = None,
    cutoff: options.Cutoff = None,
    higher_is_riskier: options.HigherIsRiskier = False,
    special: options.Special = None,
    fitted_elsewhere: options.FittedElsewhere = False,
    size: options.Size = None,
    keep: options.Keep = None,
    approval_rate: Annotated[
        float | None, typer.Option(help="The least share of today's applicants to approve, such as 0.8.")
    ] = None,
    max_points: Annotated[
        int | None, typer.Option(help="How far apart one attribute's most and fewest points may lie.")
    ] = None,
    as_json: options.AsJson = False,
    report: options.Report = None,
    folds: options.Folds = 5,
    test: options.TestFile = None,
    date_column: options.DateColumn = None,
    split_at: options.SplitAt = None,
    cost_factor: options.Factors = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Fit the scorecard that costs least once applicants game it."""
    options.check_outputs(report, out, inputs=[data, scenario, test, card])
    if dialect is not None:
        if out is None or out.suffix.lower() != ".sql":
            raise lg.LpgameError("--dialect is for a card in SQL. Give an --out that ends in .sql, or leave it out.")
        check_choice("dialect", dialect, lg.Scorecard.dialects())
    given = lg.Scenario.read(scenario)
    factors: dict[str, Any] = {"cost_factors": cost_factor} if cost_factor else {}
    with long_run(jobs) as running:
        comparison = lg.compare_rules(
            data,
            given,
            folds=folds,
            test=test,
            date_column=date_column,
            split_at=split_at,
            score=options.optional_card(card, cutoff, higher_is_riskier, special),
            fitted_elsewhere=fitted_elsewhere,
            checks=check or (),
            size=size,
            keep=keep or (),
            approval_rate=approval_rate,
            max_points=max_points,
            seed=seed,
            **factors,
            **running,
        )
    summary, words = comparison_data(comparison), Words.of_scenario(given)
    print(json_text(summary) if as_json else as_text(describe_comparison(summary, words)), flush=True)
    if out is not None:
        comparison.card.write(out, dialect=dialect)
    if report is not None:
        lg.write_report(comparison, report)
    for written in (out, report):
        if written is not None and not as_json:
            print("\n" + printable(f"Wrote {written}."))


def attack(
    data: options.Data,
    scenario: options.ScenarioFile,
    card: options.CardFile = None,
    cutoff: options.Cutoff = None,
    higher_is_riskier: options.HigherIsRiskier = False,
    special: options.Special = None,
    cost_factor: Annotated[float, typer.Option(help="A factor on all costs of faking.")] = 1.0,
    as_json: options.AsJson = False,
) -> None:
    """Show what becomes of a scorecard once bad applicants game it."""
    given = lg.Scenario.read(scenario)
    score = options.optional_card(card, cutoff, higher_is_riskier, special)
    result = lg.frozen_attack(data, given, score, cost_factor=cost_factor)
    summary = attack_data(result)
    print(json_text(summary) if as_json else as_text(describe_attack(summary, Words.of_scenario(given))))


def score(
    data: options.Data,
    card: Annotated[Path, typer.Option("--card", help=options.CARD_HELP, metavar="CARD")],
    out: Annotated[Path, typer.Option(help="The .csv or .parquet file to write.", metavar="FILE")],
    cutoff: options.Cutoff = None,
    higher_is_riskier: options.HigherIsRiskier = False,
    special: options.Special = None,
    accept_unknown: Annotated[
        bool, typer.Option("--accept-unknown", help="Score even if the card does not know most of a column.")
    ] = False,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8",
    header: options.Header = True,
    sheet: options.Sheet = None,
    skip_lines: options.SkipLines = 0,
) -> None:
    """Give each row its points, the decision and the reasons."""
    check_writable(out, inputs=[card])
    counts = lg.score_file(
        data,
        options.load_card(card, cutoff, higher_is_riskier, special),
        out,
        accept_unknown=accept_unknown,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
        header=header,
        sheet=sheet,
        skip_lines=skip_lines,
    )
    checked = f", {counts['checked']:,} of them subject to a check" if "checked" in counts else ""
    print(printable(f"Wrote {out}: {counts['approved']:,} of {counts['rows']:,} rows are approved{checked}."))
    for sentence in counts["notes"]:
        print(printable(sentence))


def monitor(
    new: Annotated[Path, typer.Argument(help="The new applicants, who need no label.", metavar="NEW")],
    reference: Annotated[Path, typer.Option(help="All who applied before anyone gamed the card.", metavar="DATA")],
    scenario: options.ScenarioFile,
    card: Annotated[Path, typer.Option("--card", help=options.CARD_HELP, metavar="CARD")],
    period: Annotated[
        str | None, typer.Option(help="A column of the new rows, such as the month.", metavar="COL")
    ] = None,
    trusted: Annotated[
        list[str] | None, typer.Option(help="A column that a sample has cleared; repeat for more.", metavar="COL")
    ] = None,
    cutoff: options.Cutoff = None,
    higher_is_riskier: options.HigherIsRiskier = False,
    special: options.Special = None,
    report: options.Report = None,
    as_json: options.AsJson = False,
) -> None:
    """See whether new applicants have drifted, and whether they game the card."""
    options.check_outputs(report, None, inputs=[new, reference, scenario, card])
    given = lg.Scenario.read(scenario)
    deployed = options.load_card(card, cutoff, higher_is_riskier, special)
    watch = lg.monitor(reference, given, deployed, new, period, trusted=trusted or ())
    summary = monitoring_data(watch)
    print(
        json_text(summary) if as_json else as_text(describe_monitoring(summary, Words.of_scenario(given))), flush=True
    )
    if report is not None:
        lg.write_report(watch, report)
        if not as_json:
            print("\n" + printable(f"Wrote {report}."))
