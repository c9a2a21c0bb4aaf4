"""A table's rows and folds, and the figures that are measured on them."""
