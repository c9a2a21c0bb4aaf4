"""The search over sets of checks, and what a set is worth against each adversary."""
