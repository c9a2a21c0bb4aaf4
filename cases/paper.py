"""Runs every simulated experiment of the paper, and writes its figures to ./figures."""

import argparse
import runpy
from pathlib import Path

if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    for name in ("one_gaussian", "one_bernoulli", "two_gaussians", "table7", "triples"):
        runpy.run_path(str(Path(__file__).with_name(f"paper_{name}.py")))
