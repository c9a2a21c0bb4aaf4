"""Which attributes to keep and which checks to buy, and how that depends on the costs."""
