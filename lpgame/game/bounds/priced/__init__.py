"""The priced bound: dynamic programming over the attributes, with a charge for foresight. Money is in profits.

It is an information relaxation (Brown, Smith and Sun, 2010). Proof, in the notation of the package above. Let a
passing object earn 1, which is the most that it can, and count only the costs that are paid whether or not it passes.

1. Let m be at least the players' mean of q / seen in an attribute, as in the simple bound; it is 1 if all play. Call
   r[j] = m * seen[j] / q[j] the ratio of level j. An object passes if the product of its ratios is at most tau * M,
   where M is the product of all m. The numbers y[j] / r[j] sum to at most 1; if all play, they are the q[j].
2. Take the attributes in any order. A path is a choice of a level in each of the first few. Its shown mass b is the
   product of the y[j], and its good mass a is that of the y[j] / r[j], so that b / a is the product of its ratios.
   Whatever the y[j] / r[j] leave of 1 goes to a spare path with b = 0. Over all paths, a and b then each sum to 1.
3. So for any functions penalty[j] of y[j] and any number w, a strategy pays exactly its cost in the next attribute if
   each path is charged

       (w * a + (1 - w) * b) * cost(y)  +  (b - a) * sum_j penalty[j](y[j]).

4. Now let each path choose its own y. That can only help the adversary. A path is then worth at most H(a, b), where

       H_last(a, b) = b * P(the fixed attributes' ratio <= tau * M * a / b)
       H_k(a, b)    = max over y of  sum_j H_k+1(a * y[j] / r[j], b * y[j])  +  H_k+1(spare path)  -  the charge.

   H is homogeneous, so one function of b / a describes it. As the a sum to 1, we may take a * H(1, 0) out of H and
   add H(1, 0) to the bound instead. The spare paths are then worth nothing.
5. The attributes that are no stage of this recursion come first, and move for free. They split (1, 1) into paths, so
   the gain is at most the concave envelope of H_first at (1, 1). Without them, it is at most H_first(1, 1).
6. The maximum over y is bounded by Lagrangian relaxation. Each path puts a price on the objects of each true level,
   and is paid for all of them. Each level then picks its y[j] alone, and buys that many objects (see `relaxation`).
7. Several orders can be tied. Each is charged (a + b) / 2 times further functions of the y[j], and a further share of
   the costs. If the weighted mean of those over the orders is 0, the weighted mean of the bounds is a bound.

Any prices give a bound, and good ones a tight bound. `fit` looks for good ones with a quick estimate of H, which
proves nothing. `certificate` then computes a bound from them. `branching` splits the range of the y[j] to go further.
"""
