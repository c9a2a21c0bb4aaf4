"""Attributes, games, results and the evaluator."""
