"""The best card for the bundled loans that approves enough, and treats two groups nearly alike.

The groups are the applicants of 36-month and of 60-month loans. HiGHS solves the model, and cbc then solves its file.
"""

import subprocess
import tempfile
from pathlib import Path

import pyomo.environ as pyo

import lpgame as lg
from lpgame.datasets import load_loans

LEAST_APPROVAL_RATE = 0.55
WIDEST_GAP = 0.10

loans = load_loans()
scenario = lg.Scenario(
    label="Class",
    bad="bad",
    profit=4000,  # the stakes and the costs of faking are made up
    bad_share=0.2,
    miss_cost=5000,
    false_alarm_cost=1000,
    strategic_share=0.5,
    attributes={
        "int_rate": {"per_level": 5000, "edges": [10, 14, 18], "monotone": "down"},
        "inq_last_6mths": {"per_level": 3000, "edges": [1, 2], "monotone": "down"},
        "open_il_12m": {"fixed": True, "edges": [1, 2], "monotone": "down"},
    },
)
program = lg.formulate_card(loans, scenario)
is_long = loans["term"] == "term_60"


def show(title, solution):
    def rate(among=None):
        approved = program.cell_of_row[solution.card.approves(loans)].unique()
        return program.shares(among).reindex(approved).sum()

    gap = rate(~is_long) - rate(is_long)
    print(f"{title}: cost {solution.expected_cost:.2f}, approves {rate():.1%}, gap {gap:.1%}, {solution.status}")


show("No constraint", program.solve())

# approved[cell] is today's decision on all applicants who have the same levels.
model = program.to_pyomo()


def approval_rate(among=None):
    return sum(share * model.approved[cell] for cell, share in program.shares(among).items())


model.enough = pyo.Constraint(expr=approval_rate() >= LEAST_APPROVAL_RATE)
model.gap = pyo.Constraint(expr=(-WIDEST_GAP, approval_rate(~is_long) - approval_rate(is_long), WIDEST_GAP))
solution = program.solve(model=model)
show("HiGHS", solution)

with tempfile.TemporaryDirectory() as folder:
    problem, answer = Path(folder, "card.lp"), Path(folder, "card.sol")
    program.write(problem, model=model)
    subprocess.run(["cbc", problem, "solve", "solution", answer], check=True, capture_output=True)
    show("cbc", program.result(answer))

print(solution.card.table().to_string(index=False), f"\nCut-off: {solution.card.cutoff:g}")
