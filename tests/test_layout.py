"""The package is built in floors, and each folder has one job. docs/architecture.md describes them."""

import ast

import pytest

from support import ROOT

PACKAGE = ROOT / "lpgame"
FLOORS = [
    ("model", "runtime"),
    ("milp", "tables", "adapters", "datasets"),
    ("equilibrium", "cards", "validation"),
    ("individuals", "simulation"),
    ("decisions",),
    ("auditing",),
    ("cli", "report", "estimators", "lending", "__main__", "__init__"),
]
FLOOR_OF = {name: number for number, names in enumerate(FLOORS, start=1) for name in names}
MODULES = sorted(PACKAGE.rglob("*.py"))


def floor_of(dotted_name):
    """A public name, or the package as a whole, counts as the top floor."""
    return FLOOR_OF.get([*dotted_name.split("."), ""][1], len(FLOORS))


def floors_imported(source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "write imports in full"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return {floor_of(name) for name in names if name.split(".")[0] == "lpgame"}


def own_floor(path):
    return FLOOR_OF[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]


@pytest.mark.parametrize(
    ("source", "floor"),
    [
        ("import lpgame.decisions.risk", 5),
        ("from lpgame import report", 7),
        ("from lpgame import solve", 7),
        ("def late():\n    from lpgame.equilibrium.bounds.simple import simple_bound", 3),
    ],
)
def test_every_form_of_import_is_seen(source, floor):
    assert floors_imported(source) == {floor}


def test_imports_run_downward():
    assert PACKAGE / "equilibrium" / "bounds" / "simple.py" in MODULES
    assert [path for path in MODULES if max(floors_imported(path.read_text()), default=0) > own_floor(path)] == []


def test_only_the_top_floor_prints():
    def prints(path):
        return any(isinstance(node, ast.Name) and node.id == "print" for node in ast.walk(ast.parse(path.read_text())))

    assert {own_floor(path) for path in MODULES if prints(path)} == {len(FLOORS)}


def test_each_folder_says_what_its_job_is():
    for folder in {path.parent for path in MODULES}:
        assert ast.get_docstring(ast.parse((folder / "__init__.py").read_text())), folder
