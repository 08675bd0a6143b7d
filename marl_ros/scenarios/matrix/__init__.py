"""Two agents that repeat a matrix game with one shared payoff."""
