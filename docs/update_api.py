"""Writes the list of names in api.md again: `python docs/update_api.py`."""

from pathlib import Path

import lpgame as lg

PAGE = Path(__file__).with_name("api.md")
START = "## Names\n"

# By the part of the package that defines a name: its heading, and the page that explains it.
TOPICS = {
    "model": ("Games and results", "game/model.md"),
    "game": ("Solving the paper's game", "game/search.md"),
    "game.milp": ("One attribute's MILP", "game/milp.md"),
    "game.whole": ("The whole game as one model", "game/whole-game.md"),
    "game.continuous": ("Continuous attributes and simulated games", "game/continuous.md"),
    "game.selection": ("Decisions", "game/decisions.md"),
    "tables": ("Tables and scenarios", "scenarios.md"),
    "scorecards.cards": ("Scorecards", "scorecards/card-files.md"),
    "scorecards.attack": ("Against individuals", "scorecards/attack.md"),
    "scorecards.advice": ("Fitting and validating a card", "scorecards/fit.md"),
    "scorecards.fit": ("The best card", "scorecards/card-milp.md"),
    "scorecards.monitor": ("Monitoring", "scorecards/monitoring.md"),
    "auditing": ("The audit and the plan", "audit.md"),
    "report": ("Reports and plots", "audit.md"),
    "estimators": ("scikit-learn", "estimators.md"),
}


def current_page():
    names = {part: [] for part in TOPICS}
    for name in sorted(lg.__all__, key=str.lower):
        parts = [part for part in TOPICS if getattr(lg, name).__module__.startswith(f"lpgame.{part}.")]
        names[max(parts, key=len)].append(f"`{name}`")
    lines = [f"- [{heading}]({page}): {', '.join(names[part])}\n" for part, (heading, page) in TOPICS.items()]
    return PAGE.read_text(encoding="utf-8").partition(START)[0] + START + "\n" + "".join(lines)


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
