"""Continuous attributes: made discrete for the evaluator, or simulated where it cannot score them."""
