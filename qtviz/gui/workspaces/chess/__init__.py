"""The Chess workspace."""
