"""A table's programs as files for other solvers."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from lpgame.game.formulate import formulate
from lpgame.game.solve import solve
from lpgame.model.errors import LpgameError, check_choice
from lpgame.runtime.output import check_writable
from lpgame.scorecards.fit.program.program import formulate_card
from lpgame.solvers.files.names import file_stems
from lpgame.solvers.linear_program import LinearProgram
from lpgame.tables.applicants import checked_scenario, read_applicants
from lpgame.tables.files.sources import Source
from lpgame.tables.labels import RowCounts
from lpgame.tables.scenario import Scenario


class Exported(NamedTuple):
    """The file of each attribute, and the rows that the programs rest on."""

    files: dict[str, Path]
    counts: RowCounts


def export_programs(
    table: Source,
    scenario: Scenario,
    folder: str | os.PathLike[str],
    *,
    extension: Literal["lp", "mps"] = "lp",
    best_response: bool = False,
    card: bool = False,
    whole: bool = False,
    protect: Iterable[str | os.PathLike[str]] = (),
) -> Exported:
    """Write each attribute's MILP into a folder, as `lpgame export` does.

    Each file is named after its attribute, in letters that every file system takes.

    Parameters
    ----------
    table : DataFrame, Arrow table or path
        The labelled rows.
    scenario : Scenario
        The label, the attributes with their levels and costs, and the stakes.
    folder : str or path
        Where to write. It is created if need be, inside a folder that exists.
    extension : {"lp", "mps"}, default "lp"
        The format of the files.
    best_response : bool, default False
        Whether each attribute responds to the others at the equilibrium. By default it stands alone.
    card : bool, default False
        Whether to write the defender's problem, that of `formulate_card`, in place of those. Its file is named "card".
    whole : bool, default False
        Whether to write the whole game as one model, in place of those. Its file is named "game". It has quadratic
        rows, and so needs the format "lp".
    protect : iterable of str or path, default ()
        Files that must not be replaced, such as the scenario's. The table's own file never is.

    Returns
    -------
    files : dict of str to Path
        The file of each attribute.
    counts : RowCounts
        How many rows are `good`, `bad` and `left_out`.

    Raises
    ------
    LpgameError
        If the table cannot be read, or a file cannot be written.

    Examples
    --------
    >>> import lpgame as lg, pandas as pd
    >>> table = pd.DataFrame({"home type": ["own", "own", "rent"], "status": ["paid", "paid", "default"]})
    >>> scenario = lg.Scenario(label="status", bad="default", profit=100, attributes={"home type": {"flat": 10}})
    >>> files, counts = lg.export_programs(table, scenario, "programs")
    >>> files["home type"].name, counts.bad
    ('home_type.lp', 1)
    """
    check_choice("extension", extension, ("lp", "mps"))
    if card + whole + best_response > 1:
        raise LpgameError("The card, the whole game and the best responses are different programs. Ask for one.")
    folder, names = Path(folder), list(checked_scenario(scenario).columns_by_attribute)
    if card or whole:
        names = ["card" if card else "game"]
    files = {name: folder / f"{stem}.{extension}" for name, stem in zip(names, file_stems(names), strict=True)}
    inputs = [Path(each) for each in (table, *protect) if isinstance(each, str | os.PathLike)]
    if folder.exists() and not folder.is_dir():
        raise LpgameError(f"Cannot write into {folder}: it is a file. Give a folder.")
    for path in files.values() if folder.exists() else [folder]:
        check_writable(path, inputs)

    programs: dict[str, LinearProgram[object]]
    if card:
        card_program = formulate_card(table, scenario)
        programs, counts = {"card": card_program}, card_program.counts
    else:
        applicants = read_applicants(table, scenario)
        game, counts = applicants.game, applicants.counts
        others = solve(game) if best_response else None
        programs = {"game": formulate(game)} if whole else {name: formulate(game, name, others) for name in names}
    folder.mkdir(exist_ok=True)
    for name, program in programs.items():
        program.write(files[name])
    return Exported(files, counts)
