"""Continuous and Bernoulli attributes."""
