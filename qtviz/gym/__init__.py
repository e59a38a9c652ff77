"""Gymnasium environments as a game: scenarios, play, and views of the record."""
