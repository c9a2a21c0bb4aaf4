"""Times another checkout of lpgame on the same games, in a process of its own.

Run as a script, this file is that process. It uses only public names, so that it works with any version.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import lpgame as lg


def plain(game):
    """A game of one profit and no families, as the arguments that make it."""
    attributes = [
        {"name": each.name, "good": each.good.tolist(), "bad": each.bad.tolist(), "costs": each.move_costs.tolist()}
        for each in game.attributes
    ]
    return {"attributes": attributes, **game.stake_arguments}


def cpu_timed(function, *arguments, **settings):
    """The CPU time in seconds, and the answer."""
    start = time.process_time()
    answer = function(*arguments, **settings)
    return time.process_time() - start, answer


def solved(game):
    seconds, result = cpu_timed(lg.solve, game)
    return {"seconds": seconds, "gain": result.gain, "gain_bound": result.gain_bound}


def selected(game):
    seconds, table = cpu_timed(lg.select, game, size=5)
    return {"seconds": seconds, "attributes": list(table["attributes"].iloc[0])}


def in_checkout(checkout, task, game):
    """What `task`, which is `solved` or `selected`, returns under the lpgame in the folder `checkout`."""
    finished = subprocess.run(
        [sys.executable, __file__, task.__name__],
        input=json.dumps(plain(game)),
        env=os.environ | {"PYTHONPATH": str(checkout)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(finished.stdout)


if __name__ == "__main__":
    if not Path(lg.__file__).parents[1].samefile(os.environ["PYTHONPATH"]):
        sys.exit(f"There is no lpgame in {os.environ['PYTHONPATH']}.")
    arguments = json.load(sys.stdin)
    attributes = [
        lg.Attribute(each["name"], each["good"], each["bad"], cost=lg.cost_matrix(each["costs"]))
        for each in arguments.pop("attributes")
    ]
    game = lg.Game(attributes, **arguments)
    lg.solve(game, effort=0.01)  # loads what is imported or compiled on first use
    print(json.dumps({"solved": solved, "selected": selected}[sys.argv[1]](game)))
