"""Writes the list of names in api.md again: `python docs/update_api.py`."""

from pathlib import Path

import lpgame as lg

PAGE = Path(__file__).with_name("api.md")
START = "## Names\n"

# By the part of the package that defines a name: its heading, and the page that explains it.
TOPICS = {
    "model": ("Games and results", "model.md"),
    "equilibrium": ("Solving the paper's game", "search.md"),
    "milp": ("One attribute's MILP", "milp.md"),
    "adapters": ("Continuous and Bernoulli attributes", "continuous.md"),
    "simulation": ("Simulated games", "continuous.md"),
    "tables": ("Tables and scenarios", "scenarios.md"),
    "cards": ("Scorecards", "card-files.md"),
    "individuals": ("Against individuals", "attack.md"),
    "evidence": ("Fitting, validating and monitoring a card", "scorecards.md"),
    "decisions": ("Decisions", "decisions.md"),
    "auditing": ("The audit", "audit.md"),
    "report": ("Reports and plots", "audit.md"),
    "estimators": ("scikit-learn", "estimators.md"),
}


def current_page():
    names = {part: [] for part in TOPICS}
    for name in sorted(lg.__all__, key=str.lower):
        names[getattr(lg, name).__module__.split(".")[1]].append(f"`{name}`")
    lines = [f"- [{heading}]({page}): {', '.join(names[part])}\n" for part, (heading, page) in TOPICS.items()]
    return PAGE.read_text(encoding="utf-8").partition(START)[0] + START + "\n" + "".join(lines)


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
