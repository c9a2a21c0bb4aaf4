"""The 2,300 Bernoulli triples of Tables 10 and 11."""

import lpgame as lg
from paper_games import PRINTED, at, bernoulli_game, names, show

game = bernoulli_game(*PRINTED["table9"].values())
heuristic, joint = (
    lg.select(game, size=3, search="exhaustive", by="error", method=method, n_jobs=-1, progress=lg.ProgressBar())
    .assign(rank=lambda table: table["error"].round(5).rank(method="min").astype(int))
    .set_index("attributes")
    for method in ("per_attribute", "joint")
)


def ours(subset):
    tables = {"paper's method": heuristic, "equilibrium": joint}
    return {name: {"e": table["error"][subset], "rank": table["rank"][subset]} for name, table in tables.items()}


rows = {}
for row in PRINTED["tables10_11"]:
    subset = names(row["subset"])
    at_printed = {"e": at(game.subset(subset), row["T"]).error}
    rows[" ".join(subset)] = {"printed": {"e": row["e"]}, "ours at the printed T": at_printed, **ours(subset)}
show("Tables 10 and 11: the paper's ten best and ten worst", rows)
show("The ten best at the equilibrium", {" ".join(subset): ours(subset) for subset in joint.index[:10]})
print(f"\nBest by the paper's method: {' '.join(heuristic.index[0])}. At the equilibrium: {' '.join(joint.index[0])}.")
print(f"Rank correlation of the two errors: {heuristic['rank'].corr(joint['rank'], method='spearman'):.3f}")
gaps = joint["gain_bound"] - joint["gain"]
print(f"Proven optimal: {(joint['status'] == 'optimal').sum():,}. Widest gap in gain: {gaps.max():.1e}")
