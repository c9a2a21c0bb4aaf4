"""The defender's problem as a MILP: the card of least attacked cost, with a proof."""
