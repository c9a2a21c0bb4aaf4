"""Which rule to deploy: cards and their rivals on held-out rows, and the contest among them."""
