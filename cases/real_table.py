"""What the cases on real tables share: audit the file given on the command line, then select attributes."""

import argparse
import sys
from pathlib import Path

import lpgame as lg


def run(script, description, size):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("file")
    parser.add_argument("--folds", type=int, default=5)
    arguments = parser.parse_args()
    settings = {"folds": arguments.folds, "n_jobs": -1, "progress": lg.ProgressBar()}
    try:
        scenario = lg.Scenario.read(Path(script).with_suffix(".toml"))
        print(lg.audit_text(lg.audit(arguments.file, scenario, **settings), full=True))
        subsets = lg.select(arguments.file, scenario, size=size, **settings)
    except lg.LpgameError as error:
        sys.exit(f"Error: {error}")
    print(f"\nThe best {size} attributes, on {subsets['basis'][0]}")
    print(subsets[["attributes", "expected_cost", "error", "error_sd", "initial_error"]].head().to_string(index=False))
