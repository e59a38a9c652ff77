"""Compiled loops over Q-tables and features."""
