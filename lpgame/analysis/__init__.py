"""Audits and decisions that rest on the equilibrium."""
