"""Table 3 and section 6.2.2, with the profit of Eq. 6.8, the worst case and the bounds of Appendix A."""

import lpgame as lg
from paper_games import PRINTED, at, correlated_game, gaussian_game, show, summary

rows = {}
for name, pair in PRINTED["pairs"].items():
    game = correlated_game(pair["attributes"], pair["rho_g"], pair["rho_b"])
    for kind, ours in (("heuristic", game.solve(groups=[[0], [1]])), ("exact", game.solve())):
        printed = pair[kind] | {"T": ", ".join(map(str, pair[kind]["T"]))}
        rows[f"{name}, {kind}"] = {
            "printed": printed,
            "ours at that T": summary(game.evaluate(pair[kind]["T"])),
            "ours": summary(ours),
        }
    shared = correlated_game(pair["attributes"], pair["rho_g"], pair["rho_b"], shared_profit=True)
    rows[f"{name}, Eq. 6.8"] = {"ours": summary(shared.solve())}
show("Table 3 and section 6.2.2. The printed e is the bad share times W, not the Bayes error", rows)

worst = lg.worst_case(gaussian_game(PRINTED["pairs"]["section6_2_2"]["attributes"], 0.5))
show("Section 6.2.2", {"worst case": {"printed": {"T": "0.3, 3.8", "e": 0.1113}, "ours": summary(worst)}})

result = at(gaussian_game(PRINTED["pairs"]["table3_independent"]["attributes"], 0.5), [3.6, 2.3])
bounds = {
    f"{terms} terms": {"W": dict(zip(("lower", "upper"), lg.box_bounds(result, terms), strict=True))}
    for terms in (0, 2, 100)
}
show(f"Section 6.1 and Appendix A, around W = {result.gain:.4f}", bounds)
