"""Q-learning (Retaliate) and its case-based layer (CBRetaliate), for any discrete game."""
