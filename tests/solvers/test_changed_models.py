"""What is reported of a changed model is true of that model, or else the component is refused by name."""

import itertools
import math

import numpy as np
import pulp
import pyomo.environ as pyo
import pytest
from pyomo.gdp import Disjunction
from pyomo.mpec import Complementarity, complements
from scipy.optimize import linprog
from solvers.test_files import READERS

import lpgame as lg
from support import move_earnings, random_game, threshold
from tiny_tables import tiny_book

OVER_CAP = 5e-6  # as docs/game/milp.md states it


def fico(form="flow", **stakes):
    """Without further rows it gains 8,550, and everyone passes."""
    attribute = lg.Attribute("fico", good=[5, 20, 40, 35], bad=[30, 35, 25, 10], cost=lg.per_level(500))
    return lg.formulate(lg.Game([attribute], profit=9000, **stakes), "fico", form=form)


def movers(model):
    return sum(model.flow[true, shown] for true, shown in model.flow if true != shown)


def in_flows(kind, index, passes):
    """A variable as coefficients on the flows and a constant, while these levels pass."""
    weights = np.zeros((len(passes),) * 2)
    if kind == "passes":
        return weights, passes[index]
    cells = index if isinstance(index, tuple) else (slice(None), index)
    weights[cells] = {"passing": passes[cells[1]], "blocked": 1 - passes[cells[1]]}.get(kind, 1)
    return weights, 0


def best_by_enumeration(game, rows):
    """One LP for each set of passing levels. Each of the `rows` is its terms, and the most that they may sum to."""
    attribute, share = game.attributes[0], game.strategic_share
    size, (earned, paid) = attribute.size, move_earnings(game, 0)
    caps = (threshold(game) * attribute.good - (1 - share) * attribute.bad) / share
    supply, arrival = np.kron(np.eye(size), np.ones(size)), np.kron(np.ones(size), np.eye(size))
    bounds = [(0, None if allowed else 0) for allowed in np.isfinite(attribute.move_costs).ravel()]
    best = -math.inf
    for passes in map(np.array, itertools.product([0, 1], repeat=size)):
        left = list(arrival * np.where(passes, 1, -1)[:, None])
        right = list(np.where(passes, caps, -caps - OVER_CAP))
        for terms, most in rows:
            parts = [(coefficient, *in_flows(kind, index, passes)) for coefficient, kind, index in terms]
            left.append(sum(coefficient * weights.ravel() for coefficient, weights, _ in parts))
            right.append(most - sum(coefficient * constant for coefficient, _, constant in parts))
        found = linprog((paid - earned * passes).ravel(), left, right, supply, attribute.bad, bounds)
        best = max(best, -found.fun) if found.success else best
    return best


def randomly_changed(program, library, random):
    """A model with random rows and a fixing, and the same as plain rows."""
    model = program.to_pyomo() if library == "pyomo" else program.to_pulp()
    kinds = ["shown", "passes", "passing", "blocked"] + ["flow"] * (program.form == "flow")
    variables = {(kind, index): variable for kind in kinds for index, variable in program.by_label(model, kind).items()}

    def draw():
        kind = random.choice(sorted({kind for kind, _ in variables}))
        keys = [key for key in variables if key[0] == kind]
        return keys[random.integers(len(keys))]

    rows = []
    for number in range(random.integers(1, 4)):
        terms = [(float(random.normal()), *draw()) for _ in range(random.integers(1, 4))]
        rows.append((terms, float(random.uniform(-0.05, 0.5))))
        row = sum(coefficient * variables[kind, index] for coefficient, kind, index in terms) <= rows[-1][1]
        if library == "pyomo":
            model.add_component(f"mine{number}", pyo.Constraint(expr=row))
        else:
            model += row
    key = draw()
    value = int(random.integers(2)) if key[0] == "passes" else float(random.choice([0, 0.05]))
    if library == "pyomo":
        variables[key].fix(value)
    else:
        variables[key].bounds(value, value)
    return model, [*rows, ([(1, *key)], value), ([(-1, *key)], -value)]


@pytest.mark.parametrize("library", ["pyomo", "pulp"])
@pytest.mark.parametrize("seed", range(40))
def test_random_rows_and_fixings_give_the_optimum_of_enumeration(seed, library, tmp_path):
    is_ladder = seed % 4 == 3
    game = random_game(seed, [2 + seed % 3], **({"kind": "per_level", "pay": "always"} if is_ladder else {}))
    program = lg.formulate(game, "a0", form="ladder" if is_ladder else "flow")
    model, rows = randomly_changed(program, library, np.random.default_rng([seed, library == "pulp"]))
    best, path = best_by_enumeration(game, rows), tmp_path / f"x.{['lp', 'mps'][seed % 2]}"

    def through_a_file():
        program.write(path, model=model)
        READERS[["highs", "cbc", "glpsol report"][seed % 3]](path)
        return program.result(path.with_suffix(".sol"), model=model)

    if best == -math.inf:
        for route in (lambda: program.solve(model), through_a_file):
            with pytest.raises(lg.SolverError):
                route()
        return
    solved, filed = program.solve(model), through_a_file()
    assert solved.status == "optimal"
    assert [solved.gain, solved.objective, filed.gain, filed.objective] == pytest.approx([best] * 4, abs=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_against_several_steps_each_binary_marks_the_step_on_which_its_level_stands(seed):
    game, random = random_game(seed, [3, 2, 2], "flat"), np.random.default_rng(seed)
    program = lg.formulate(game, "a0", given=lg.evaluate(game))
    model = program.to_pyomo()
    model.gain.deactivate()
    model.whim = pyo.Objective(expr=sum(random.normal() * each for each in model.passes.values()))
    assert program.solve(model).gain == pytest.approx(model.gain(), abs=1e-6)


@pytest.mark.parametrize("solver", ["highs", "cbc", "glpk"])
def test_a_cap_on_those_who_pass_holds(solver):
    model = fico().to_pyomo()
    model.half = pyo.Constraint(expr=sum(model.passing.values()) <= 0.5)
    result = fico().solve(model, solver)
    assert (result.status, result.miss_rate) == ("optimal", pytest.approx(0.5, abs=1e-9))


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_row_holds_in_any_unit_and_old_values_are_no_answer(home, scale):
    model = home.to_pyomo()
    model.most = pyo.Param(mutable=True, initialize=0.2)
    model.few = pyo.Constraint(expr=scale * model.flow[0, 1] <= scale * model.most)
    assert home.solve(model).gain == home.result(model).gain == pytest.approx(48)
    model.most = 0.1999
    with pytest.raises(lg.SolverError, match="row few"):
        home.result(model)
    model.few.deactivate()
    model.flow[0, 1].setub(0.1)
    with pytest.raises(lg.SolverError, match=r"domain of flow\[0,1\]"):
        home.result(model)


@pytest.mark.parametrize("stakes", [{"miss_cost": 2}, {"margin": 0.01}, {"false_alarm_cost": 2}])
def test_another_games_model_proves_nothing_of_this_one(stakes):
    try:
        result = fico().solve(fico(**stakes).to_pyomo())
    except lg.SolverError as error:
        assert "another" in str(error)
    else:
        assert result.status == "best_found" and result.gain_bound >= 8550 - 1e-6


def test_a_disjunction_holds_on_every_route(home, tmp_path):
    model, path = home.to_pyomo(), tmp_path / "x.lp"
    model.few_or_most = Disjunction(expr=[[model.flow[0, 1] <= 0.1], [model.flow[0, 1] >= 0.6]])
    home.write(path, model=model)
    assert READERS["cbc"](path) == pytest.approx(93)  # 0.6 move up, and 0.1 come down to make room
    assert home.result(path.with_suffix(".sol"), model=model).gain == pytest.approx(93)
    assert [each.indicator_var.value for each in model.few_or_most.disjuncts] == [False, True]
    assert home.solve(model).status == "optimal" and home.result(model).gain == pytest.approx(93)
    assert model.few_or_most.active  # the model is as the user wrote it


def test_a_disjunction_that_a_solver_never_saw_is_checked(home):
    model = home.to_pyomo()
    home.solve(model)
    model.loose = Disjunction(expr=[[model.flow[0, 1] <= 0.1], [model.flow[0, 1] >= 0.4]])
    assert home.result(model).gain == pytest.approx(95)
    model.few_or_most = Disjunction(expr=[[model.flow[0, 1] <= 0.1], [model.flow[0, 1] >= 0.6]])
    with pytest.raises(lg.SolverError, match="few_or_most"):
        home.result(model)


def test_logic_holds_and_its_booleans_get_values():
    program = fico()
    model = program.to_pyomo()
    model.is_open = pyo.BooleanVar(range(4))
    for level in range(4):
        model.is_open[level].associate_binary_var(model.passes[level])
    model.audited = pyo.BooleanVar()
    model.rules = pyo.LogicalConstraintList()
    model.rules.add(model.audited.implies(pyo.lnot(model.is_open[3])))
    model.rules.add(pyo.lor(model.audited, pyo.atmost(1, model.is_open)))
    blocked = best_by_enumeration(program.game, [([(1, "passes", 3)], 0)])
    assert program.solve(model).gain == pytest.approx(blocked) and model.audited.value is True
    model.audited.fix(False)
    one_open = best_by_enumeration(program.game, [([(1, "passes", level) for level in range(4)], 1)])
    assert program.solve(model).gain == pytest.approx(one_open)


def with_unbounded_disjunction(model):
    model.free = pyo.Var()
    return Disjunction(expr=[[model.free <= 0], [model.free >= 1]])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda model: pyo.SOSConstraint(var=model.shown, sos=1), "mine is not linear.*SOSConstraint.*binaries"),
        (lambda model: pyo.Constraint(expr=model.shown[0] * model.shown[1] <= 1), "mine is not linear"),
        (
            lambda model: Complementarity(expr=complements(model.shown[0] >= 0, model.shown[1] >= 0)),
            "mine is not linear.*Complementarity",
        ),
        (lambda model: pyo.Constraint(expr=OTHER.shown[0] <= 0.1), r"mine uses shown\[0\] of another model"),
        (with_unbounded_disjunction, "cannot make mine linear.*bounds"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_on_every_route(home, make, words, tmp_path):
    model = home.to_pyomo()
    home.solve(model)
    model.mine = make(model)
    for route in (home.solve, home.result, home.shadow_prices, lambda _: home.write(tmp_path / "x.lp", model)):
        with pytest.raises(lg.LpgameError, match=words):
            route(model)


OTHER = fico().to_pyomo()


def test_a_special_ordered_set_in_pulp_is_refused(home):
    problem = home.to_pulp()
    members = {variable: weight for weight, variable in enumerate(home.by_label(problem, "shown").values())}
    if hasattr(problem, "sos1"):  # PuLP 3
        problem.sos1["one"] = members
    else:
        problem.add_sos_group(pulp._rustcore.SosKind.Sos1, "one", members)
    with pytest.raises(lg.LpgameError, match="special ordered set"):
        home.solve(problem)


def test_two_pulp_variables_of_one_name_stay_two_and_get_their_values(home, tmp_path):
    problem, path = home.to_pulp(), tmp_path / "x.lp"
    spare, more = problem.add_variable("room+", 0, 0.05), problem.add_variable("room-", 0, 0.1)
    problem += home.by_label(problem, "flow")[0, 1] <= spare + more
    home.write(path, model=problem)
    READERS["highs"](path)
    result = home.result(path.with_suffix(".sol"), model=problem)
    assert [result.gain, spare.value(), more.value()] == pytest.approx([30 + 0.15 * 90, 0.05, 0.1])


def test_the_rows_of_a_larger_model_around_the_program_hold(home):
    outer = pyo.ConcreteModel()
    outer.home = home.to_pyomo()
    outer.few = pyo.Constraint(expr=outer.home.flow[0, 1] <= 0.2)
    assert home.solve(outer.home).gain == pytest.approx(48)


@pytest.mark.parametrize("writer", ["lpgame", "pyomo", "pyomo with labels"])
def test_a_file_loads_into_the_model_with_the_users_variables(home, writer, tmp_path):
    model, path = home.to_pyomo(), tmp_path / "x.lp"
    model.mules = pyo.Var(["town", "village"], within=pyo.Integers, bounds=(0, 3))
    model.few = pyo.Constraint(expr=model.flow[0, 1] <= 0.1 * model.mules["town"] + 0.01 * model.mules["village"])
    model.gain.expr -= 2 * sum(model.mules.values())
    if writer == "lpgame":
        home.write(path, model=model)
    else:
        model.write(str(path), io_options={"symbolic_solver_labels": "labels" in writer})
    READERS["cbc"](path)
    result = home.result(path.with_suffix(".sol"), model=model)
    assert model.mules.extract_values() == {"town": 3, "village": 0}
    assert [result.gain, result.objective, model.gain()] == pytest.approx([57, 51, 51])


def test_a_row_may_be_deactivated_while_the_flows_make_a_strategy(home):
    model = home.to_pyomo()
    model.over_cap.deactivate()
    assert (home.solve(model).status, home.solve(model).gain) == ("optimal", pytest.approx(95))
    model.capacity.deactivate()  # the model then lets all pass where they are, but the classifier does not
    result = home.solve(model)
    assert (result.status, result.objective, result.gain) == ("best_found", pytest.approx(100), pytest.approx(30))
    model.wish = pyo.Constraint(expr=model.passes[0] == 1)
    with pytest.raises(lg.SolverError, match=r"classifier's own rule.*row wish"):
        home.solve(model)
    model.supply[0].deactivate()
    with pytest.raises(lg.SolverError, match=r"program's own row supply\[0\]"):
        home.solve(model)


def test_another_objective_is_not_optimal_even_at_the_best_gain(home):
    model = home.to_pyomo()
    model.gain.deactivate()
    model.enough = pyo.Constraint(expr=model.gain.expr >= 95)
    model.movers = pyo.Objective(expr=movers(model))
    result = home.solve(model)
    assert (result.status, result.gain, result.objective) == ("best_found", pytest.approx(95), pytest.approx(0.5))


def test_flow_that_only_circles_on_a_ladder_is_refused():
    program = fico("ladder")
    model = program.to_pyomo()
    model.down[1].fix(0.5)  # the second level holds only 0.35
    with pytest.raises(lg.SolverError, match=r"domain of down\[1\]"):
        program.solve(model)


def test_the_data_in_a_model_cannot_be_changed(home):
    with pytest.raises(TypeError, match="immutable"):
        home.to_pyomo().move_cost[0, 1] = 20


def test_the_model_may_come_first_but_only_once(home):
    assert home.solve(home.to_pulp(), solver="cbc").objective == home.solve().objective == pytest.approx(95)
    with pytest.raises(lg.LpgameError, match="by its name"):
        home.solve(pulp.HiGHS(), model=home.to_pulp())
    with pytest.raises(lg.LpgameError, match="Expected a model"):
        home.solve(pulp.HiGHS())


@pytest.mark.parametrize("kind", ["bad_through", "good_through"])
@pytest.mark.parametrize("seed", range(6))
def test_a_group_gets_through_a_card_exactly_if_its_variable_says_so(seed, kind):
    program = lg.formulate_card(*tiny_book(seed, [3, 2]), max_points=3)
    model, random = program.to_pyomo(), np.random.default_rng(seed)
    model.cost.deactivate()
    whims = sum(random.normal() * each for each in [*model.approved.values(), *getattr(model, kind).values()])
    model.whim = pyo.Objective(expr=whims)
    solution = program.solve(model)
    assert solution.expected_cost == pytest.approx(model.cost() * program.money_unit)
    assert solution.objective == pytest.approx(model.whim()) and solution.status == "best_found"


def test_a_cards_model_is_checked_against_the_users_rows():
    program = lg.formulate_card(*tiny_book(1, [3, 2]), max_points=3)
    model = program.to_pyomo()
    model.either = Disjunction(expr=[[model.points[0, 0] == 3], [model.points[0, 1] == 3]])
    assert program.solve(model).status == "optimal" and 3 in (model.points[0, 0].value, model.points[0, 1].value)
    model.other_cutoff = pyo.Constraint(expr=model.cutoff == model.cutoff.value + 1)
    with pytest.raises(lg.SolverError, match="row other_cutoff"):
        program.result(model)
