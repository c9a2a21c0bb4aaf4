"""How individuals get past a card, a fitted model or a function, and what that costs them."""
