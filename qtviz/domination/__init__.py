"""Domination: the arena, its scripted teams, and the rewards and features that learners get."""
