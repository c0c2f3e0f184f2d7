"""Episodes, legal actions and scale: a gridworld, a gambler and a car rental."""
