"""Best responses of attributes with so many levels that the MILP would stall."""
