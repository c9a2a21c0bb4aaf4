"""A linear model, and its ways to HiGHS, Pyomo, PuLP and files. It knows no game and no card.

A `linear_program` is what users get. What they change in it comes back `extended`, and `verdict` checks each solution.
"""
