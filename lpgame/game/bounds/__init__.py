"""Upper bounds on what any strategy can gain. Each module opens with the proof of its bound.

The proofs share this notation. At level j of an attribute, q[j] is the good share, p[j] the bad share before any
move, and y[j] the share of the players that show it. A share s of the bad objects play, so the defender sees
seen[j] = s * y[j] + (1 - s) * p[j]. An object passes when the product of its ratios seen[j] / q[j] is at most tau.

A bound may be loose, but never too low. So whatever is rounded here must be rounded in the adversary's favour.
"""
