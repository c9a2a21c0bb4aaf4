"""The paper's game on the bundled loans: one attribute's MILP, its LP file, the whole game, and what to keep."""

import tempfile
from pathlib import Path

import lpgame as lg
from lpgame import datasets

# The loans are real. The profit and the costs of faking are made up.
attributes = {
    "int_rate": {"per_level": 3000, "edges": [10, 14, 18]},
    "inq_last_6mths": {"per_level": 600, "edges": [1, 2]},
    "open_il_12m": {"fixed": True, "edges": [1, 2]},
}
scenario = lg.Scenario(label="Class", bad="bad", profit=4000, bad_share=0.5, attributes=attributes)
game = lg.build_game(datasets.LOANS, scenario)

print("The game: one adversary fakes the bad loans, and the lender then retrains Naive Bayes.")
print("A bad loan that passes earns $4,000. Each level of int_rate costs $3,000 to fake.\n")

program = lg.formulate(game, "int_rate")
result = program.solve()
print(f"On int_rate alone, the MILP gains ${result.gain:,.0f} for each bad loan ({result.status}), by these flows:")
print(result.flows["int_rate"].to_string(float_format="{:.0%}".format))

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "int_rate.lp")
    program.write(path)
    text = path.read_text()
print(f"\nAs an LP file for any other solver, that program has {len(text.splitlines())} lines.")

today, equilibrium = lg.evaluate(game), lg.solve(game)
print(f"\nOn all three attributes, the gain goes from ${today.gain:,.0f} to ${equilibrium.gain:,.0f}.")
print(f"No strategy gains over ${equilibrium.gain_bound:,.0f}.")

print("\nEach attribute's error alone, today and once the adversary has adapted:")
for subset in lg.select(game, size=1).itertuples():
    print(f"  {subset.attributes[0]:<15} {subset.initial_error:.1%} -> {subset.error:.1%}")
