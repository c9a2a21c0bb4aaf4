"""Each compiled kernel also runs as plain Python, where a wrong index is an error, and gives the same answers."""

import ast
import json
import subprocess
import sys

import numpy as np
import pytest

from interpreted import interpreted
from kernel_cases import CASES
from support import ROOT


def all_kernels():
    kernels = set()
    for path in (ROOT / "lpgame").rglob("*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.FunctionDef) and "compiled" in map(ast.unparse, node.decorator_list):
                kernels.add(f"{module}.{node.name}")
    return kernels


def test_every_kernel_runs_interpreted_and_agrees_with_its_machine_code():
    run = json.loads(subprocess.check_output([sys.executable, ROOT / "tests" / "interpreted.py"], text=True))
    assert set(run["kernels"]) == all_kernels() != set()
    for name, case in CASES.items():
        assert run["figures"][name] == pytest.approx(case(), abs=1e-9), name


def last_of_row_before(matrix, row):
    return matrix[row - 1, -1]


@pytest.mark.parametrize("row", [0, 3])
def test_an_index_past_either_end_is_refused(row):
    kernel, matrix = interpreted(last_of_row_before), np.array([[1, 2], [3, 4]])
    assert kernel(matrix, 1) == 2
    with pytest.raises(IndexError):
        kernel(matrix, row)
