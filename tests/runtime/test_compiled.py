"""Machine code on disk, and the user's own numba code beside ours."""

import os
import subprocess
import sys

import pytest

from support import ROOT

PACKAGE = {
    "__init__.py": "",
    "constants.py": "RATE = 2",
    "loans.py": """
from collections import namedtuple
Loan = namedtuple("Loan", "amount term")
""",
    "callee.py": """
from lpgame.runtime.compiled import compiled
@compiled
def fee(): return 1
""",
    "caller.py": """
from lpgame.runtime.compiled import compiled
from bank.callee import fee
from bank.constants import RATE
@compiled
def price(loan): return RATE * loan.amount + fee()
""",
    "__main__.py": """
from bank.caller import price
from bank.loans import Loan
print(price(Loan(amount=100, term=3)), "loaded" if price.stats.cache_hits else "compiled")
""",
}
OWN_CODE_AFTER_AN_ATTACK = """
import lpgame as lg, numba, pandas as pd
from numba.experimental import jitclass

table = pd.DataFrame({"x": ["a", "b"] * 20, "y": [0, 1] * 20})
lg.frozen_attack(table, lg.Scenario(label="y", bad=1, profit=100, attributes={"x": {"flat": 10}}))

@jitclass([("amount", numba.float64)])
class Loan:
    def __init__(self, amount):
        self.amount = amount

without_a_module = eval("lambda x: x + 1", {})
print(Loan(1.0).amount, numba.njit(without_a_module)(1), numba.vectorize(lambda x: 3 * x)(1))
"""


def printed(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    # -B, as Python's own cache misses an edit within a second that keeps the file's length.
    done = subprocess.run(
        [sys.executable, "-B", *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture
def package(tmp_path):
    """A package whose kernel has run once."""
    folder = tmp_path / "bank"
    folder.mkdir()
    for name, source in PACKAGE.items():
        (folder / name).write_text(source)
    assert printed(tmp_path, "-m", "bank") == "201 compiled"
    return folder


def test_machine_code_is_kept_while_the_source_stays(package):
    assert printed(package.parent, "-m", "bank") == "201 loaded"


@pytest.mark.parametrize(
    ("old", "new", "price"),
    [
        ("return 1", "return 5", 205),
        ("RATE = 2", "RATE = 3", 301),
        ("amount term", "term amount", 201),
        ("Loan", "Debt", 201),
    ],
    ids=["a kernel", "a constant", "a tuple's fields", "a tuple's name"],
)
def test_a_change_in_another_file_leaves_no_stale_machine_code(old, new, price, package):
    for name, source in PACKAGE.items():
        if old in source:
            (package / name).write_text(source.replace(old, new))
    assert printed(package.parent, "-m", "bank") == f"{price} compiled"


def test_the_users_own_numba_code_works_after_an_attack(tmp_path):
    assert printed(tmp_path, "-c", OWN_CODE_AFTER_AN_ATTACK) == "1.0 2 3"
