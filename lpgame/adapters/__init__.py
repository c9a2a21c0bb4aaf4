"""From continuous and Bernoulli distributions to attributes."""
