"""The Domination workspace."""
