"""The paper's games and printed values (Kantarcıoğlu, Xi and Clifton, 2010), for the paper_*.py cases."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import multivariate_normal, norm

import lpgame as lg

PRINTED = json.loads(Path(__file__).with_name("paper_printed.json").read_text())
SCALING = lg.scaling(0.1, 10)


def gaussian_game(rows, bad_share, cost_ratio=1):
    """Attributes X1, X2, ... that the adversary scales, for a profit of 1."""
    attributes = [
        lg.discretize(f"X{number}", norm(row["mu_g"], row["sd_g"]), norm(row["mu_b"], row["sd_b"]), row["a"], SCALING)
        for number, row in enumerate(rows, start=1)
    ]
    return lg.Game(attributes, 1, bad_share, false_alarm_cost=cost_ratio, pay="on_pass")


def correlated_game(rows, rho_g=0.0, rho_b=0.0, **settings):
    def distribution(side, rho):
        sd = np.array([row[f"sd_{side}"] for row in rows])
        correlation = rho + (1 - rho) * np.eye(len(rows))
        return multivariate_normal([row[f"mu_{side}"] for row in rows], np.outer(sd, sd) * correlation)

    penalties = [row["a"] for row in rows]
    return lg.GaussianGame(
        distribution("g", rho_g), distribution("b", rho_b), penalties=penalties, moves=SCALING, **settings
    )


def bernoulli_game(good, bad, penalties, cost_ratio=3):
    attributes = [
        lg.bernoulli(f"X{number}", *row) for number, row in enumerate(zip(good, bad, penalties, strict=True), start=1)
    ]
    return lg.Game(attributes, {each.name: 3 for each in attributes}, 0.8, false_alarm_cost=cost_ratio, pay="on_pass")


def names(numbers):
    return tuple(f"X{number}" for number in numbers)


def at(game, parameters):
    return lg.evaluate(game, parameters=dict(zip(game.names, np.atleast_1d(parameters).tolist(), strict=True)))


def summary(result):
    """T, W and e, as the paper calls them."""
    values = result.parameters.values() if isinstance(result.parameters, dict) else result.parameters
    return {"T": ", ".join(f"{value:.3g}" for value in values), "W": result.gain, "e": result.error}


def show(title, rows):
    """`rows` maps each row's name to its groups of columns, such as printed, paper's method and equilibrium."""
    flat = {
        name: {(group, key): value for group, cells in row.items() for key, value in cells.items()}
        for name, row in rows.items()
    }
    table = pd.DataFrame.from_dict(flat, orient="index")
    print(f"\n{title}\n{table.to_string(float_format='{:.4f}'.format, na_rep='')}", flush=True)


def draw(file, xlabel, xs, curves, measures):
    """One panel for each measure, with a line for each list of results in `curves`."""
    figure = Figure(figsize=(4 * len(measures), 3.2), layout="constrained")
    for ax, measure in zip(figure.subplots(1, len(measures)), measures, strict=True):
        for label, results in curves.items():
            ax.plot(
                xs,
                [each.parameters["X1"] if measure == "T" else getattr(each, measure) for each in results],
                label=label,
            )
        ax.set(xlabel=xlabel, ylabel=measure.replace("_", " "))
    figure.axes[0].legend()
    Path("figures").mkdir(exist_ok=True)
    figure.savefig(Path("figures", file))
    print(f"Wrote figures/{file}")
