"""The package is built in floors, and each folder has one job. docs/architecture.md describes them."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter

import pytest

import lpgame as lg
from support import ROOT

PACKAGE = ROOT / "lpgame"
FLOORS = [
    ("model", "runtime"),
    ("solvers", "tables", "datasets"),
    ("evidence",),
    ("game", "scorecards"),
    ("auditing",),
    ("cli", "report", "estimators", "lending", "__main__", "__init__"),
]
FLOOR_OF = {name: number for number, names in enumerate(FLOORS, start=1) for name in names}
MODULES = sorted(PACKAGE.rglob("*.py"))
# What a command may use besides the public names: its own floor, the bundled table, and plumbing.
OPEN_TO_COMMANDS = ("cli", "report", "datasets", "model.errors.check_choice", "runtime.output", "runtime.workers")


def floor_of(dotted_name):
    """A public name, or the package as a whole, counts as the top floor."""
    return FLOOR_OF.get([*dotted_name.split("."), ""][1], len(FLOORS))


def names_imported(source):
    """All that a module imports from the package, inside its functions too."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "write imports in full"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return {name for name in names if name.split(".")[0] == "lpgame"}


def floors_imported(source):
    return set(map(floor_of, names_imported(source)))


def private_names_used(source, allowed):
    """What the source imports, or takes from `lg`, that is neither public nor inside an allowed part."""
    names = {name.removeprefix("lpgame.") for name in names_imported(source) - {"lpgame"}}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in ("lg", "lpgame"):
            names.add(node.attr)
    return {name for name in names - set(lg.__all__) if not any(f"{name}.".startswith(f"{part}.") for part in allowed)}


def import_circle(sources):
    """Some modules that import each other in a circle, if there are any. `sources` has each module's text by name."""
    graph = {}
    for module, source in sources.items():
        graph[module] = {name if name in sources else name.rpartition(".")[0] for name in names_imported(source)}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def own_floor(path):
    return FLOOR_OF[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]


@pytest.mark.parametrize(
    ("source", "floor"),
    [
        ("import lpgame.evidence.split", 3),
        ("from lpgame import report", 6),
        ("from lpgame import solve", 6),
        ("def late():\n    from lpgame.game.bounds.simple import simple_bound", 4),
    ],
)
def test_every_form_of_import_is_seen(source, floor):
    assert floors_imported(source) == {floor}


def test_imports_run_downward():
    assert PACKAGE / "game" / "bounds" / "simple.py" in MODULES
    assert [path for path in MODULES if max(floors_imported(path.read_text()), default=0) > own_floor(path)] == []


@pytest.mark.parametrize(("wing", "other"), [("game", "scorecards"), ("scorecards", "game")])
def test_neither_wing_imports_the_other(wing, other):
    imported = {name for path in (PACKAGE / wing).rglob("*.py") for name in names_imported(path.read_text())}
    folders = {name.split(".")[1] for name in imported}
    assert wing in folders and other not in folders


@pytest.mark.parametrize(
    ("source", "private"),
    [
        ("import lpgame as lg\nlg.solve(game)", set()),
        ("from lpgame import datasets\nfrom lpgame.report.text import as_text", set()),
        ("import lpgame as lg\nlg.tables.rows.load_rows(data)", {"tables"}),
        ("def late():\n    from lpgame.model.game import Game", {"model.game.Game"}),
        ("import lpgame.runtime.deadline", {"runtime.deadline"}),
    ],
)
def test_every_way_past_the_public_names_is_seen(source, private):
    assert private_names_used(source, OPEN_TO_COMMANDS) == private


@pytest.mark.parametrize("path", sorted((PACKAGE / "cli").glob("*.py")), ids=lambda path: path.name)
def test_the_commands_call_public_names_only(path):
    assert private_names_used(path.read_text(), OPEN_TO_COMMANDS) == set()


def test_a_circle_is_seen_through_an_import_in_a_function():
    sources = {"lpgame.a": "from lpgame.b import name", "lpgame.b": "def late():\n    from lpgame import a"}
    assert import_circle(sources) == {"lpgame.a", "lpgame.b"}


def test_no_modules_import_each_other_in_a_circle():
    sources = {".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text() for path in MODULES}
    assert "lpgame.scorecards.cards.card" in sources
    assert import_circle(sources) == set()


def test_only_the_top_floor_prints():
    def prints(path):
        return any(isinstance(node, ast.Name) and node.id == "print" for node in ast.walk(ast.parse(path.read_text())))

    assert {own_floor(path) for path in MODULES if prints(path)} == {len(FLOORS)}


def test_each_folder_says_what_its_job_is():
    for folder in {path.parent for path in MODULES}:
        assert ast.get_docstring(ast.parse((folder / "__init__.py").read_text())), folder


def test_type_checkers_see_the_public_names_where_they_are():
    seen = {name.rpartition(".")[::2] for name in names_imported((PACKAGE / "__init__.py").read_text())}
    assert seen == {(getattr(lg, name).__module__, name) for name in dir(lg)}


def output_of(code, folder):
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True).splitlines()


@pytest.mark.parametrize(
    ("scoring", "said"),
    [
        ("import lpgame as lg; print(lg.Scorecard.read('card.json').score('rows.csv').tolist())", "[0.0, 20.0]"),
        (
            "sys.argv += 'score rows.csv --card card.json --out out.csv'.split()\n"
            "runpy.run_module('lpgame', {}, '__main__')",
            "Wrote out.csv: 1 of 2 rows are approved.",
        ),
    ],
    ids=["python", "command"],
)
def test_scoring_loads_no_solver_and_no_compiler(scoring, said, tmp_path):
    lg.Scorecard({"fico": {"<660": 0, "660+": 20}}, cutoff=20).write(tmp_path / "card.json")
    (tmp_path / "rows.csv").write_text("fico\n640\n700\n")
    heavy = {"highspy", "pyomo", "pulp", "scipy.optimize", "numba"}
    code = f"import atexit, runpy, sys; atexit.register(lambda: print(sorted({heavy} & set(sys.modules)))); {scoring}"
    assert output_of(code, tmp_path) == [said, "[]"]


def test_a_notebook_shows_a_card_when_nothing_else_was_loaded(tmp_path):
    code = "import lpgame as lg; print(lg.Scorecard({'fico': {'<660': 0, '660+': 20}}, cutoff=20)._repr_html_())"
    assert "Approves at 20 points or more" in "".join(output_of(code, tmp_path))
