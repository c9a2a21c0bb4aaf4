"""Table 1 with Figs. 1 to 3, section 5.1 with Fig. 4, and Table 5. Alone, the paper's method is the equilibrium."""

import numpy as np

import lpgame as lg
from paper_games import PRINTED, at, draw, gaussian_game, show, summary


def game(penalty, cost_ratio=1):
    return gaussian_game([PRINTED["table1"]["attribute"] | {"a": penalty}], 0.35, cost_ratio)


show(
    "Table 1: nobody moves, and the equilibrium without a penalty",
    {
        f"cost ratio {row['cost_ratio']}": {
            "printed": {"W": row["W"], "e": row["e"]},
            "ours at T = 1": summary(lg.evaluate(game(0, row["cost_ratio"]))),
            "equilibrium": summary(lg.solve(game(0, row["cost_ratio"]))),
        }
        for row in PRINTED["table1"]["rows"]
    },
)
scales = np.linspace(0.1, 8, 80)
draw("fig1.png", "T", scales, {f"a = {a}": [at(game(a), t) for t in scales] for a in (0, 0.2, 0.7)}, ["gain", "error"])
for file, penalties in (("fig2.png", np.linspace(0, 0.7, 8)), ("fig3.png", np.linspace(0, 0.2, 21))):
    curves = {f"cost ratio {ratio}": [lg.solve(game(a, ratio)) for a in penalties] for ratio in (1, 2, 10)}
    draw(file, "penalty", penalties, curves, ["gain", "error", "T"])

coinciding = gaussian_game([PRINTED["section5_1"]], 0.5)
points = {f"T = {t}": {"ours": summary(at(coinciding, t))} for t in (0.599, 0.601)}
show("Section 5.1", {"best": {"printed": {"T": "0.6", "W": 1.0}, "ours": summary(lg.solve(coinciding))}, **points})
scales = np.arange(10, 201) / 100
draw("fig4.png", "T", scales, {"a = 0": [at(coinciding, t) for t in scales]}, ["gain", "error"])

three = gaussian_game(PRINTED["table5"], 0.5)
rows = {}
for name, row in zip(three.names, PRINTED["table5"], strict=True):
    alone = three.subset([name])
    on_grid = max((at(alone, t) for t in np.arange(5, 21) / 10), key=lambda result: result.gain)
    rows[name] = {
        "printed": {"e": row["e"]},
        "grid from 0.5": summary(on_grid),
        "equilibrium": summary(lg.solve(alone)),
    }
show("Table 5", rows)
print("Selected:", *lg.select(three, size=1, by="error")["attributes"][0])
