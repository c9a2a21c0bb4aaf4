"""Solution files as the solvers wrote them, for the program of the fixture `home`.

Those in solutions/ are from gurobipy 14.0, cplex 22.2, PySCIPOpt 6.3, SCIP's shell and highspy 1.16. Each is named
for what was solved: the LP file, the MPS file, or the LP file with the infeasible row `shown.L1 >= 2`.
"""

import re
from pathlib import Path

import pytest

import lpgame as lg

FILES = sorted((Path(__file__).parent / "solutions").iterdir())
TEXTS = {path.name: path.read_text() for path in FILES}
INFEASIBLE = [name for name in TEXTS if "infeasible" in name]
SOLVED = [name for name in TEXTS if name not in INFEASIBLE]


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8", newline="\n"):
        path = tmp_path / "answer"
        path.write_text(text, encoding=encoding, newline=newline)
        return path

    return save


@pytest.mark.parametrize("name", SOLVED)
def test_a_solution_is_read_as_written_and_as_windows_saves_it(home, name, saved):
    for encoding, newline in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]:
        result = home.result(saved(TEXTS[name], encoding, newline))
        assert (result.status, result.gain) == ("optimal", pytest.approx(95))
        assert result.flows["home"].to_numpy().ravel() == pytest.approx([0.2, 0.5, 0, 0.3])


@pytest.mark.parametrize("name", INFEASIBLE)
def test_a_file_without_a_solution_is_refused(home, name, saved):
    with pytest.raises(lg.SolverError, match=r"holds no solution: the solver's status is '([Ii]nfeasible|no solution)"):
        home.result(saved(TEXTS[name]))


@pytest.mark.parametrize("name", SOLVED)
def test_another_programs_solution_is_refused(name, saved):
    other_names = lg.Attribute("home", [20, 80], [70, 30], ["rent", "own"], lg.flat(10))
    other_shares = lg.Attribute("home", [20, 80], [60, 40], cost=lg.flat(10))
    for attribute, words in [(other_names, "names none"), (other_shares, "of another program")]:
        with pytest.raises(lg.LpgameError, match=words):
            lg.formulate(lg.Game([attribute], 100), "home").result(saved(TEXTS[name]))


def test_the_best_of_a_pool_without_an_incumbent_is_taken(home, saved):
    _, *pool = re.findall(r"<CPLEXSolution .*?</CPLEXSolution>", TEXTS["cplex-pool.sol"], re.DOTALL)
    worst_first = "".join(reversed(pool))
    assert home.result(saved(f"<CPLEXSolutions>{worst_first}</CPLEXSolutions>")).gain == pytest.approx(95)


def test_the_incumbent_of_a_pool_is_taken_whatever_it_gains(home, saved):
    text = TEXTS["cplex-pool.sol"].replace('"incumbent"', '"p0"').replace('"p3"', '"incumbent"')
    assert home.result(saved(text)).gain == pytest.approx(75, abs=1e-3)  # in p3 the first level is blocked


@pytest.mark.parametrize(
    ("name", "optimal", "stopped"),
    [
        ("cplex-lp.sol", "integer optimal solution", "time limit exceeded"),
        ("gurobi-lp.json", '"Status": 2', '"Status": 9'),
        ("scip-shell-lp.sol", "optimal solution found", "time limit reached"),
    ],
)
def test_a_time_limit_in_a_file_is_reported(home, name, optimal, stopped, saved):
    result = home.result(saved(TEXTS[name].replace(optimal, stopped)))
    assert (result.status, result.gain) == ("time_limit", pytest.approx(95))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("# Objective value = 0\n", "lists no values"),
        ('{"name": "home"}', "not a solution file"),
        ("<html></html>", "not a solution file"),
        (TEXTS["cplex-lp.sol"][:-200], "damaged"),
        (TEXTS["gurobi-lp.json"][:-50], "damaged"),
        (TEXTS["gurobi-lp.sol"][:120], "breaks this program's constraints"),
        (TEXTS["cplex-lp.sol"].replace('value="0.5"', 'value="nan"'), "not a finite number"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><CPLEXSolution>&b;</CPLEXSolution>', "DTDForbidden"),
    ],
    ids=range(9),
)
def test_a_damaged_or_foreign_file_is_refused(home, text, words, saved):
    with pytest.raises(lg.LpgameError, match=words):
        home.result(saved(text))
