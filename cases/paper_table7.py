"""All 31 subsets of Table 7."""

import lpgame as lg
from paper_games import PRINTED, at, gaussian_game, names, show, summary

five = gaussian_game(PRINTED["table7"]["attributes"], 0.3)
rows = {}
for row in PRINTED["table7"]["rows"]:
    game = five.subset(names(row["attributes"]))
    initial, at_printed = lg.evaluate(game), at(game, row["Ta"])
    rows["".join(map(str, row["attributes"]))] = {
        "initial e": {"printed": row["e_I"], "ours": initial.error},
        "initial W": {"printed": row["W_I"], "ours": initial.gain},
        "printed": {"T": ", ".join(map(str, row["Ta"])), "W": row["W_Ta"], "e": row["e_Ta"]},
        "ours at that T": {"W": at_printed.gain, "e": at_printed.error},
        "paper's method": summary(lg.solve(game, "per_attribute")),
        "equilibrium": summary(lg.solve(game)),
    }
show("Table 7", rows)
print("The best triple:", *lg.select(five, size=3, search="exhaustive", by="error")["attributes"][0])
