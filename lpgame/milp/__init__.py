"""The transport MILP of one attribute: its formulation, and its exact and quick solutions."""
