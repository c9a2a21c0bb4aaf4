"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Data = Annotated[
    Path, typer.Argument(help="A CSV, TSV, Parquet or Excel file. Text may be compressed.", metavar="DATA")
]
ScenarioFile = Annotated[
    Path, typer.Option("--scenario", help="A TOML file; `lpgame init` starts one.", metavar="FILE")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Report = Annotated[Path | None, typer.Option(help="Also write an HTML page, with --stress.", metavar="FILE.html")]
Folds = Annotated[int, typer.Option(help="Folds of the held-out run; 0 for none.")]
TestFile = Annotated[
    Path | None, typer.Option("--test", help="Later rows to test on, in place of the folds.", metavar="FILE")
]
DateColumn = Annotated[str | None, typer.Option(help="With --split-at, test on the later rows.", metavar="COL")]
SplitAt = Annotated[str | None, typer.Option(help="The first day of the test rows.", metavar="YYYY-MM-DD")]
Factors = Annotated[list[float] | None, typer.Option(help="Your own factor on the costs; repeat for more.")]
Method = Annotated[Literal["joint", "per_attribute"], typer.Option(help="per_attribute is the paper's heuristic.")]
Seed = Annotated[int, typer.Option(help="Fixes the folds and the search.")]
Jobs = Annotated[int, typer.Option(help="Workers; -1 for one on each core.")]
Keep = Annotated[list[str] | None, typer.Option(help="An attribute to force in; repeat for more.")]
Size = Annotated[int | None, typer.Option(help="How many attributes; by default as many as pay.")]

# How to read a file, for the commands that take no scenario.
Separator = Annotated[str | None, typer.Option(help="Between cells.")]
Decimal = Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark.")]
Encoding = Annotated[str, typer.Option(help="Such as cp1252 or utf-16.")]
Header = Annotated[bool, typer.Option(help="Without one, the columns are column_1, column_2, ...")]
Sheet = Annotated[str | None, typer.Option(help="Of an Excel file.")]
SkipLines = Annotated[int, typer.Option(help="Lines to skip before looking for the header.")]
