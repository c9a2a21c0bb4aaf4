"""LP and MPS files, as other solvers read them, and the solution files that come back."""

import subprocess

import highspy
import pytest

import lpgame as lg
from lpgame.solvers.files.names import file_stems
from support import assert_invariants, program, random_game, reference_games

SMALL = reference_games("single_small")
HOSTILE = ["<5", "679–713", 'say "hi"', "it's\nbroken", "中文", "x" * 300, "bin", "2yrs", "679-713", "\\ End", "", "e1"]


def by_highs_file(path, style=0):
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 0.0)
    assert highs.readModel(str(path)) != highspy.HighsStatus.kError
    highs.run()
    highs.writeSolution(str(path.with_suffix(".sol")), style)
    return highs.getObjectiveValue()


def by_cbc(path):
    solution = path.with_suffix(".sol")
    log = subprocess.check_output([program("cbc"), path, "solve", "solution", solution], text=True)
    assert "###" not in log, log  # its mark for a name that it would not take
    return float(solution.read_text().splitlines()[0].split()[-1])


def by_glpsol(path, output="--write"):
    raw, layout = path.with_suffix(".raw"), "--lp" if path.suffix == ".lp" else "--freemps"
    files = ["--write", raw] if output == "--write" else ["--write", raw, output, path.with_suffix(".sol")]
    subprocess.check_output([program("glpsol"), layout, path, *files])
    objective = float(next(line for line in raw.read_text().splitlines() if line.startswith("s ")).split()[-1])
    if output == "--write":
        raw.replace(path.with_suffix(".sol"))
    return objective


READERS = {
    "highs": by_highs_file,
    "cbc": by_cbc,
    "glpsol": by_glpsol,
    "highs table": lambda path: by_highs_file(path, style=1),
    "glpsol report": lambda path: by_glpsol(path, "--output"),
}


def through_file(milp, path, reader):
    """The objective that the solver itself reports, in money, and the result of its solution file."""
    milp.write(path)
    objective = READERS[reader](path) * milp.money_unit * (1 if path.suffix == ".lp" else -1)
    return objective, milp.result(path.with_suffix(".sol"))


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("suffix", [".lp", ".mps"])
def test_files_agree_on_the_reference_games(suffix, reader, tmp_path):
    for name, (game, gain) in SMALL.items():
        objective, result = through_file(lg.formulate(game, "x"), tmp_path / f"game{suffix}", reader)
        assert (objective, result.gain) == pytest.approx((gain, gain), abs=2e-6 * game.money_scale), name
        assert_invariants(result)


@pytest.mark.parametrize("form", ["flow", "ladder"])
@pytest.mark.parametrize(
    "route", ["cbc", "glpk", "pulp:glpk", *(f"{reader}.lp" for reader in READERS), "cbc.mps", "glpsol.mps"]
)
def test_any_labels_are_safe(route, form, tmp_path):
    program("cbc"), program("glpsol")
    name = 'weird\n"name" ' + "я" * 300
    attribute = lg.Attribute(name, range(1, 13), range(12, 0, -1), HOSTILE, lg.per_level(900))
    game = lg.Game([attribute], 5000)
    milp = lg.formulate(game, name, form=form)
    reader, _, suffix = route.partition(".")
    result = through_file(milp, tmp_path / f"x.{suffix}", reader)[1] if suffix else milp.solve(route)
    assert result.gain == pytest.approx(lg.solve(game).gain, abs=0.01)
    assert milp.legend.tolist() == HOSTILE and milp.legend.index.is_unique


@pytest.mark.parametrize("seed", range(12))
def test_a_best_response_earns_what_the_whole_game_gives(seed, tmp_path):
    game = random_game(seed, [3, 3, 2])
    given = lg.solve(game, "per_attribute", effort=0.5)
    milp = lg.formulate(game, "a0", given=given)
    objective, result = through_file(milp, tmp_path / "x.lp", "highs")
    assert (objective, milp.solve().gain, milp.solve("pyomo:highs").gain) == pytest.approx((result.gain,) * 3, abs=2e-6)
    assert result.gain >= given.gain - 1e-9
    assert result.flows["a1"].equals(given.flows["a1"])
    assert "best response" in (tmp_path / "x.lp").read_text()


def test_money_unit_is_one_for_ordinary_amounts(tmp_path):
    home = lg.Attribute("home", [45, 55], [60, 40])
    programs = [lg.formulate(lg.Game([home], profit), "home") for profit in (9000, 2.5e9, 1e-6)]
    assert [each.money_unit for each in programs] == [1, 1e9, 1e-6]
    programs[1].write(tmp_path / "x.lp")
    assert '"home" alone' in (text := (tmp_path / "x.lp").read_text()) and "money_unit = 1e+09" in text


def test_what_is_no_solution_is_refused(home, tmp_path):
    other = lg.formulate(SMALL["per_level-0"][0], "x")
    through_file(other, tmp_path / "other.lp", "highs")
    for solved, words in [
        (home.to_pyomo(), "no solution"),
        (tmp_path / "other.lp", "not a solution file"),
        (tmp_path / "other.sol", "another"),
        (tmp_path / "none.sol", "Cannot read"),
    ]:
        with pytest.raises(lg.LpgameError, match=words):
            home.result(solved)
    with pytest.raises(lg.LpgameError, match="extension"):
        home.write(tmp_path / "x.txt")


def test_a_file_of_an_infeasible_solve_is_refused(home, tmp_path):
    (tmp_path / "x.sol").write_text("Infeasible - objective value 0.00000000\n      0 shown.L0     0.5     0\n")
    with pytest.raises(lg.SolverError, match=r"holds no solution.*Infeasible"):
        home.result(tmp_path / "x.sol")


def test_a_solution_of_six_digits_keeps_its_tie(tmp_path):
    # The first level passes with a share of 2/3 at most, which glpsol's report rounds up to 0.666667.
    attribute = lg.Attribute("x", [2, 1], [9, 1], cost=lg.flat(0.1))
    milp = lg.formulate(lg.Game([attribute], 1), "x")
    _, result = through_file(milp, tmp_path / "x.lp", "glpsol report")
    assert result.gain == pytest.approx(1 - 0.1 * (0.9 - 2 / 3), abs=1e-9)


def test_file_stems_are_distinct_and_allowed_everywhere():
    names = ["Income", "income", "中文", "NUL", "débt/ratio"]
    assert file_stems(names) == ["Income-1", "income-2", "attribute-3", "NUL-4", "debt_ratio"]
