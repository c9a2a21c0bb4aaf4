"""Simulated annealing, as a second opinion on the search."""
