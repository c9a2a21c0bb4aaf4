"""A lower bound on the attacked cost of any rule, with the flow that proves it."""
