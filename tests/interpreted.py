"""Runs the compiled kernels as plain Python, with each index checked. Compiled code checks none.

As a script, it runs `kernel_cases`, and prints their figures and the kernels that ran, as JSON. That takes a process of
its own, as the kernels must be replaced before they are first imported.
"""

import ast
import inspect
import json
from pathlib import Path

import numpy as np

from lpgame.runtime import compiled

KERNELS_RUN = set()


def not_negative(index):
    """numpy refuses an index past the end, but would count a negative one from there."""
    if isinstance(index, int | np.integer) and index < 0:
        raise IndexError(f"the computed index {index} is negative")
    return index


def with_check(index):
    """The syntax tree of an index, with `not_negative` around each part. A -1 that is written out is meant."""
    match index:
        case None | ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            return index
        case ast.Tuple():
            checked = ast.Tuple([with_check(each) for each in index.elts], ast.Load())
        case ast.Slice():
            checked = ast.Slice(with_check(index.lower), with_check(index.upper), index.step)
        case _:
            checked = ast.Call(ast.Name("not_negative", ast.Load()), [index], [])
    return ast.copy_location(checked, index)


def interpreted(function):
    """Stands in for `compiled`. The function keeps its file and lines, so that coverage counts them."""
    path = inspect.getsourcefile(function)
    module = ast.parse(Path(path).read_text())
    (definition,) = (node for node in module.body if getattr(node, "name", None) == function.__name__)
    definition.decorator_list = []
    for node in ast.walk(definition):
        if isinstance(node, ast.Subscript):
            node.slice = with_check(node.slice)
    module.body = [ast.fix_missing_locations(definition)]
    function.__globals__["not_negative"] = not_negative
    defined = {}
    exec(compile(module, path, "exec"), function.__globals__, defined)

    def kernel(*arguments):
        KERNELS_RUN.add(f"{function.__module__}.{function.__name__}")
        return defined[function.__name__](*arguments)

    return kernel


if __name__ == "__main__":
    compiled.compiled = interpreted
    from kernel_cases import CASES

    print(json.dumps({"figures": {name: case() for name, case in CASES.items()}, "kernels": sorted(KERNELS_RUN)}))
