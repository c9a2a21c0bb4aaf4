"""Searches for the adversary's best strategy, and bounds on what it can gain."""
