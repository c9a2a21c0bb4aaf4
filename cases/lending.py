"""The paper's Table 12, on a Lending Club file or on the bundled loans."""

import argparse
import sys

import lpgame as lg
from lpgame import datasets, lending

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", nargs="?", default=datasets.LOANS)
parser.add_argument("--all", action="store_true", help="also use the loans issued after February 2010")
parser.add_argument("--repeats", type=int, default=10, help="of the 10-fold cross-validation")
arguments = parser.parse_args()

try:
    loans = lending.read_loans(arguments.file)
    early = lending.issued_until(loans, "2010-02")
    if len(early) and not arguments.all:
        print(f"Using the {len(early):,} of {len(loans):,} loans that were issued up to February 2010.")
        loans = early
    good, bad = ((loans["outcome"] == kind).sum() for kind in ("good", "bad"))
    print(f"{good:,} good, {bad:,} bad, {len(loans) - good - bad:,} left out.")
    print("Attributes:", ", ".join(lending.scenario(loans).attributes))
    table = lending.table_12(loans, arguments.repeats, n_jobs=-1, progress=lg.ProgressBar())
except lg.LpgameError as error:
    sys.exit(f"Error: {error}")

print(f"\nBalanced accuracy on held-out loans, by the paper's method; sd is over {arguments.repeats} repeats")
print(table.to_string(float_format="{:.2%}".format, na_rep=""))
print(
    "\nThe printed figures cannot be matched. Much of the paper's bad class was removed applications, which it made"
    "\nto look worse, and its file is not to be had. docs/lending.md explains the rest."
)
