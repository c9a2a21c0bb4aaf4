"""The `lpgame` command."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperGroup

import lpgame as lg
from lpgame import datasets
from lpgame.cli import cards, options, saved_audits
from lpgame.cli.endings import clean_ending, long_run
from lpgame.report.audit import card_in_brief
from lpgame.report.data import json_text
from lpgame.report.selection import describe_selection, selection_data
from lpgame.report.text import as_text
from lpgame.report.wording import presumed_good, printable, row_counts
from lpgame.runtime.output import check_writable, write_whole

_STRESS_FACTORS = (0.1, 1.0, 10.0)  # a guess at a cost may be off by an order of magnitude either way
_SECTIONS = {
    "To start": ("demo", "init"),
    "The game, in which one adversary meets a classifier that is retrained": ("select", "export"),
    "Scorecards, which each applicant games alone": ("attack", "fit", "score", "monitor"),
    "Both in one report": ("audit", "report", "compare"),
}


class _Wings(TyperGroup):
    """Lists the commands by wing."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, self.commands[name].get_short_help_str(limit=200)) for name in names])


app = typer.Typer(
    cls=_Wings,
    help="Predict where a classifier and the people who game it settle.",
    epilog="Exit codes: 0 when done, 1 for bad input or a failure, 2 for a mistake in the command line.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def demo(
    as_json: options.AsJson = False,
    full: options.Full = False,
    report: options.Report = None,
    out: options.CardOut = None,
    folds: options.Folds = 5,
    cost_factor: options.Factors = None,
    jobs: options.Jobs = -1,
) -> None:
    """Audit the bundled Lending Club loans, and show the card to deploy."""
    options.check_outputs(report, out, inputs=[datasets.LOANS, datasets.LOANS_SCENARIO])
    scenario = lg.Scenario.read(datasets.LOANS_SCENARIO)
    with long_run(jobs) as running:
        result = lg.audit(datasets.LOANS, scenario, folds=folds, cost_factors=cost_factor or None, plan=full, **running)
    data = _present(result, as_json=as_json, plan=full, full=full, report=report, out=out)
    if not as_json and not full:
        print("\n" + as_text([card_in_brief(data)]))


@app.command()
def init(
    data: options.Data,
    label: Annotated[str, typer.Option(help="The column that says good or bad.", metavar="COL")],
    bad: Annotated[list[str], typer.Option(help="A label of bad rows; repeat for more.", metavar="VALUE")],
    good: Annotated[
        list[str] | None,
        typer.Option(help="A label of good rows; by default the commonest other one.", metavar="VALUE"),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write the scenario to a new file.", metavar="FILE")] = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = "utf-8",
    header: options.Header = True,
    sheet: options.Sheet = None,
    skip_lines: options.SkipLines = 0,
) -> None:
    """Start a scenario for a table."""
    if out is not None:
        check_writable(out, inputs=[data])
    settings = {
        "separator": separator,
        "decimal": decimal,
        "encoding": encoding,
        "header": header,
        "sheet": sheet,
        "skip_lines": skip_lines,
    }
    text = lg.starter_scenario(data, label, bad, good or (), **settings)
    if out is None:
        sys.stdout.write(text)
    elif out.exists() and out.read_bytes() not in (b"", text.encode()):
        raise lg.LpgameError(f"{out} exists, and may hold stakes and costs that you set. Remove it, or name another.")
    else:
        write_whole(out, text)
        print(printable(f"Wrote {out}. Now set the stakes and costs that it marks."))


@app.command()
def audit(
    data: options.Data,
    scenario: options.ScenarioFile,
    as_json: options.AsJson = False,
    report: options.Report = None,
    folds: options.Folds = 5,
    test: options.TestFile = None,
    date_column: options.DateColumn = None,
    split_at: options.SplitAt = None,
    card: options.CardFile = None,
    cutoff: options.Cutoff = None,
    higher_is_riskier: options.HigherIsRiskier = False,
    special: options.Special = None,
    fitted_elsewhere: options.FittedElsewhere = False,
    full: options.Full = False,
    out: options.CardOut = None,
    stress: Annotated[
        bool, typer.Option("--stress", help="Also play the paper's game at 0.1 and 10 times the costs.")
    ] = False,
    cost_factor: options.Factors = None,
    bad_rate_at: Annotated[
        float, typer.Option(min=0, max=1, help="Report the bad rate if this share were approved.")
    ] = 0.7,
    anneal: Annotated[bool, typer.Option("--anneal", help="Also seek the equilibrium by annealing.")] = False,
    method: options.Method = "joint",
    time_limit: Annotated[float | None, typer.Option(help="Seconds for each solve.")] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Say what your rule costs once people game it, what to deploy, and which checks to buy."""
    options.check_outputs(report, out, inputs=[data, scenario, test, card])
    factors = cost_factor or (_STRESS_FACTORS if stress else None)
    with long_run(jobs) as running:
        result = lg.audit(
            data,
            lg.Scenario.read(scenario),
            score=options.optional_card(card, cutoff, higher_is_riskier, special),
            fitted_elsewhere=fitted_elsewhere,
            folds=folds,
            test=test,
            date_column=date_column,
            split_at=split_at,
            method=method,
            approval_rate=bad_rate_at,
            cost_factors=factors,
            plan=full,
            check=anneal,
            time_limit=time_limit,
            seed=seed,
            **running,
        )
    _present(result, as_json=as_json, plan=full, full=full or bool(factors) or anneal, report=report, out=out)


def _present(
    result: "lg.Audit", *, as_json: bool, plan: bool, full: bool, report: Path | None, out: Path | None
) -> dict[str, Any]:
    """Print an audit, write the files that were asked for, and return its data."""
    data = lg.audit_data(result, plan=plan)
    print(json_text(data) if as_json else lg.audit_text(data, full=full), flush=True)
    if report is not None:
        lg.write_report(data, report)
    if out is not None:
        if result.advice.rule in ("no_classifier", "current"):
            raise lg.LpgameError(f"The audit advises no new card, so {out} was not written.")
        result.advice.card.write(out)
    return data


@app.command()
def select(
    data: options.Data,
    scenario: options.ScenarioFile,
    size: options.Size = None,
    as_json: options.AsJson = False,
    search: Annotated[
        Literal["forward", "backward", "exhaustive", "ranking"], typer.Option(help="Which subsets to try.")
    ] = "forward",
    by: Annotated[Literal["expected_cost", "error"], typer.Option(help="The figure to minimise.")] = "expected_cost",
    keep: options.Keep = None,
    folds: options.Folds = 5,
    test: options.TestFile = None,
    date_column: options.DateColumn = None,
    split_at: options.SplitAt = None,
    method: options.Method = "joint",
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Choose the attributes that will still work."""
    with long_run(jobs) as running:
        subsets = lg.select(
            data,
            lg.Scenario.read(scenario),
            size=size,
            search=search,
            by=by,
            keep=keep or (),
            folds=folds,
            test=test,
            date_column=date_column,
            split_at=split_at,
            method=method,
            seed=seed,
            **running,
        )
    summary = selection_data(subsets)
    print(json_text(summary) if as_json else as_text(describe_selection(summary)))


@app.command()
def export(
    data: options.Data,
    scenario: options.ScenarioFile,
    out: Annotated[Path, typer.Option(help="The folder for the files.", metavar="DIR")],
    extension: Annotated[Literal["lp", "mps"], typer.Option("--format", help="The kind of file.")] = "lp",
    best_response: Annotated[
        bool, typer.Option("--best-response", help="Let each attribute respond to the others at the equilibrium.")
    ] = False,
    card: Annotated[bool, typer.Option("--card", help="Write the MILP whose solution is the best card.")] = False,
    whole: Annotated[bool, typer.Option("--whole", help="Write the whole game, for SCIP or Gurobi.")] = False,
) -> None:
    """Write programs as LP or MPS files for other solvers, and no cards.

    By default each attribute gets a file with the adversary's MILP. To write a card, use `lpgame fit --out`.
    """
    files, counts = lg.export_programs(
        data,
        lg.Scenario.read(scenario),
        out,
        extension=extension,
        best_response=best_response,
        card=card,
        whole=whole,
        protect=[scenario],
    )
    print(row_counts(counts.totals), *presumed_good(counts.presumed_good), sep="\n")
    for name, path in files.items():
        print(printable(f"{path}: {name}"))


app.command()(cards.fit)
app.command()(cards.attack)
app.command()(cards.score)
app.command()(cards.monitor)
app.command()(saved_audits.report)
app.command()(saved_audits.compare)


def main() -> None:
    with clean_ending():
        app(prog_name="lpgame")
