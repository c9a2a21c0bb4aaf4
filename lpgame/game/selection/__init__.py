"""Which attributes to keep and what a check is worth, once the adversary has adapted."""
