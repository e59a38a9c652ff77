"""Domination: the arena, scripted teams, Retaliate and CBRetaliate."""
