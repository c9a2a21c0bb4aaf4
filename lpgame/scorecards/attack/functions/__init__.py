"""The attack on any model, given as a function from raw rows to the chance of being bad."""
