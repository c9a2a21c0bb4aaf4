"""A card as a file: JSON, a CSV points table, one SQL expression, or PMML."""
