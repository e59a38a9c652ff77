"""Case bases of Q-tables: similarity, retrieval, clusters, weights, invariants and rules."""
