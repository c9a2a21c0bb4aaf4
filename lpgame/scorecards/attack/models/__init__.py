"""Makes a scorecard of a fitted classifier of levels, and a function of one that takes the table's raw columns."""
