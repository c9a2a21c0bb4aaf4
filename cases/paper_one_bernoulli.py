"""Section 5.2 with Figs. 5 to 7."""

import numpy as np

import lpgame as lg
from paper_games import at, bernoulli_game, draw, show, summary

grid = np.arange(1, 100) / 100
rows = {}
for file, ratio, printed in (("fig5.png", 3, 19 / 32), ("fig6.png", 6, 13 / 16)):
    game = bernoulli_game([0.1], [0.8], [0.5], ratio)
    results = [at(game, t) for t in grid]
    draw(file, "T", grid, {f"cost ratio {ratio}": results}, ["gain", "false_alarm_rate", "miss_rate"])
    equilibrium = lg.solve(game)
    rows[f"cost ratio {ratio}"] = {
        "printed": {"T": str(printed)},
        "grid of 0.01": summary(max(results, key=lambda result: result.gain)),
        "equilibrium": summary(equilibrium) | {"T": f"{equilibrium.parameters['X1']:.9g}"},
    }
show("Section 5.2.1", rows)

penalties = np.arange(9, -41, -1) / 10
results = [lg.solve(bernoulli_game([0.1], [0.8], [a])) for a in penalties]
draw("fig7.png", "a", penalties, {"cost ratio 3": results}, ["T", "gain", "error"])
first = next(a for a, result in zip(penalties, results, strict=True) if result.parameters["X1"] < 19 / 32 - 1e-6)
print(f"\nSection 5.2.2: T falls below 19/32 from a = {first} on a grid of 0.1; printed: from -1.5")
