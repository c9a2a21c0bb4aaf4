"""The paper's Table 12, and the accuracy as the penalty rises, on a Lending Club file or on the bundled loans."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import lpgame as lg
from lpgame import datasets, lending
from lpgame.model.errors import check_choice, check_number, check_whole_number
from lpgame.runtime.output import check_writable, written_whole

CURVES = {"paper's method": "s-", "whole game": "o-", "without bait": "^--"}  # the accuracies, with their line styles
dollars, percent = "${:,.0f}".format, "{:.2%}".format


def checked_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=datasets.LOANS)
    parser.add_argument("--all", action="store_true", help="also use the loans issued after February 2010")
    parser.add_argument("--repeats", type=int, default=2, help="of Table 12's 10-fold cross-validation")
    parser.add_argument("--effort", type=float, default=lending.JOINT_EFFORT, help="of the search on the whole game")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the accuracies into a .png, .svg or .pdf file")
    parser.add_argument("--export", type=Path, metavar="DIR", help="write each attribute's MILP there, as an LP file")
    arguments = parser.parse_args()
    check_whole_number("--repeats", arguments.repeats, 1)
    check_number("--effort", arguments.effort, "(0, inf)")
    if arguments.plot:
        check_choice("extension for --plot", arguments.plot.suffix.lower(), (".png", ".svg", ".pdf"))
        check_writable(arguments.plot, inputs=[arguments.file])
    return arguments


def chosen_loans(file: Path, use_all: bool) -> pd.DataFrame:
    loans = lending.read_loans(file)
    early = lending.issued_until(loans, "2010-02")
    if len(early) and not use_all:
        print(f"Using the {len(early):,} of {len(loans):,} loans that were issued up to February 2010.")
        loans = early
    good, bad = ((loans["outcome"] == kind).sum() for kind in ("good", "bad"))
    print(f"{good:,} good, {bad:,} bad, {len(loans) - good - bad:,} left out.")
    print("Attributes:", ", ".join(lending.scenario(loans).attributes), flush=True)
    return loans


def print_table_12(table: pd.DataFrame, repeats: int) -> None:
    print(f"\nTable 12: balanced accuracy on held-out loans, by the paper's method; sd is over {repeats} repeats")
    print(table.to_string(float_format=percent, na_rep=""))
    print(
        "\nThe printed figures cannot be matched. Much of the paper's bad class was removed applications, which it made"
        "\nto look worse, and its file is not to be had. docs/game/lending.md explains the rest.",
        flush=True,
    )


def print_rising_penalties(table: pd.DataFrame, by_luck: float) -> None:
    print("\nAs the penalty for a level rises: balanced accuracy on held-out loans, and the adversary's gain")
    formats = [percent if column in CURVES else dollars for column in table]
    print(table.rename(index=dollars).rename_axis(None).to_string(formatters=formats))

    print(f"\nLuck reaches {percent(by_luck)}. The classifier works again, and stays above that:")
    for column in CURVES:
        print(f"  {column}: {where_it_works(table[column], by_luck)}")

    on_bait = table["whole game"] - table["without bait"]
    penalty = table.index[int(on_bait.argmax())]
    if round(on_bait[penalty], 3):
        print(
            f"Bait counts most at {dollars(penalty)}, where it gives {100 * on_bait[penalty]:.1f} points "
            f"of the whole game's {percent(table['whole game'][penalty])}."
        )
    else:
        print("None of the whole game's accuracy rests on bait.")


def where_it_works(accuracies: "pd.Series[float]", by_luck: float) -> str:
    penalties = accuracies.index
    penalty = lending.working_penalty(accuracies, by_luck)
    if penalty is None:
        return f"at no penalty up to {dollars(penalties[-1])}"
    if penalty == penalties[0]:
        return f"already at {dollars(penalty)} a level, the least that was tried"
    return f"at {dollars(penalty)} a level, and not yet at {dollars(penalties[penalties < penalty][-1])}"


def draw(file: Path, table: pd.DataFrame, by_luck: float, initial: float) -> None:
    figure = Figure(figsize=(7.5, 4.5), layout="constrained")
    ax = figure.subplots()
    for column, style in CURVES.items():
        ax.plot(table.index, table[column], style, label=column.capitalize())
    ax.axhline(initial, color="grey", linestyle=":", label="Nobody fakes")
    ax.axhspan(0.5, by_luck, color="grey", alpha=0.2, linewidth=0, label="Within luck")
    ax.set(xscale="log", xlabel="Penalty for each level moved", ylabel="Balanced accuracy on held-out loans")
    ax.set_xticks(table.index, map(dollars, table.index))
    ax.minorticks_off()
    ax.yaxis.set_major_formatter("{x:.1%}")
    figure.legend(loc="outside upper center", ncols=5, frameon=False, fontsize="small")
    with written_whole(file) as draft:
        figure.savefig(draft, format=file.suffix[1:], dpi=150)
    print(f"Wrote {file}.")


def main() -> None:
    arguments = checked_arguments()
    loans = chosen_loans(arguments.file, arguments.all)
    if arguments.export:
        files, _ = lg.export_programs(loans, lending.scenario(loans), arguments.export, protect=[arguments.file])
        print(f"Wrote each attribute's MILP at the paper's penalty into {arguments.export}: {len(files)} in all.")
    with closing(lg.ProgressBar()) as progress:
        table_12 = lending.table_12(loans, arguments.repeats, n_jobs=-1, progress=progress)
        print_table_12(table_12, arguments.repeats)
        rising = lending.accuracy_by_penalty(loans, effort=arguments.effort, n_jobs=-1, progress=progress)
    by_luck = lending.accuracy_by_luck(loans)
    print_rising_penalties(rising, by_luck)
    if arguments.plot:
        draw(arguments.plot, rising, by_luck, initial=table_12["ties pass"]["Initial"])


try:
    main()
except lg.LpgameError as error:
    sys.exit(f"Error: {error}")
