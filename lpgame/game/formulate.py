"""`formulate`, which hands users the adversary's program."""

from lpgame.game.milp.forms import build
from lpgame.game.milp.formulation import Form, ResponseProblem
from lpgame.game.milp.program import Program
from lpgame.game.milp.staircase import Staircase
from lpgame.game.whole.formulation import WholeFormulation
from lpgame.game.whole.program import WholeProgram
from lpgame.model.errors import LpgameError, check_choice, check_whole_number
from lpgame.model.game import Game, checked_game
from lpgame.model.results import Evaluation
from lpgame.model.strategy import checked_strategy, with_exact_rows
from lpgame.solvers.linear_program import money_unit_for


def formulate(
    game: Game, name: str | None = None, given: Evaluation | None = None, form: Form = "flow", steps: int = 24
) -> Program | WholeProgram:
    """Write the adversary's program: that of the whole game, or the MILP of one attribute.

    One attribute's is the paper's program 9.1–9.4, with a binary for whether each level passes. The whole game has a
    binary for each combination of levels, and multiplies their shares. The pages in docs/game/ derive them.

    Parameters
    ----------
    game : Game
        The game that holds the attribute.
    name : str, optional
        The attribute whose MILP is wanted. Without it, a game of several attributes is written as a whole.
    given : Evaluation, optional
        A result whose moves the other attributes keep. The program is then scored in the whole game, and
        a proven result has the status "optimal_given_others".
        By default the attribute plays alone, in ``game.subset([name])``.
    form : {"flow", "ladder"}, default "flow"
        "flow" has a variable for each move. "ladder" is smaller, as it has moves only between neighbouring levels.
        It needs ``pay="always"``, and a cost by distance: along a ladder, or over a grid of columns that go together.
    steps : int, default 24
        With `given`, the chance of passing is a staircase in a level's likelihood ratio. A staircase of more steps
        than this is thinned. The program may then understate a gain, and its bound allows for that.

    Returns
    -------
    Program or WholeProgram
        The program, to solve, extend or export.

    Raises
    ------
    LpgameError
        If an attribute moves within a family or has too many moves, the form does not fit its cost, or `given` does
        not fit the game. For the whole game, also under ``pay="on_pass"`` or past 20,000 combinations of levels.

    Examples
    --------
    Half of the bad objects move, at 10 each, and then all pass and earn 100.

    >>> import lpgame as lg
    >>> home = lg.Attribute("home", good=[20, 80], bad=[70, 30], cost=lg.flat(10))
    >>> program = lg.formulate(lg.Game([home], profit=100), "home")
    >>> round(program.solve().gain, 6)
    95.0
    """
    game = checked_game(game)
    if name is None and len(game.names) > 1:
        if given is not None or form != "flow":
            raise LpgameError("given and form are for one attribute. Name it, as in formulate(game, name, given=...).")
        return WholeProgram(WholeFormulation.of(game, money_unit_for(game.money_scale)))
    name = game.names[0] if name is None else name
    attribute = game.attribute(name)
    check_choice("form", form, ("flow", "ladder"))
    if attribute.family is not None:
        raise LpgameError(f"Attribute {name!r} moves within a family, so it has no MILP. Use solve, which scans it.")
    if given is None:
        strategy = None
        response = ResponseProblem(game.subset([name]), 0, Staircase.single(game.threshold))
    else:
        strategy = with_exact_rows(game, checked_strategy(game, given.flows, given.parameters))
        response = ResponseProblem.against(game, strategy, game.index(name), check_whole_number("steps", steps, 1))
    if form == "ladder" and (game.pay != "always" or attribute.network is None):
        raise LpgameError(f"The ladder needs pay='always' and a cost by distance on {name!r}. Use form='flow'.")
    formulation = build(response, form, money_unit=money_unit_for(response.game.money_scale), extensible=True)
    return Program(formulation, form, strategy)
