"""Games from PGN files."""
