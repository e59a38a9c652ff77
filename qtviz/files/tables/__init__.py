"""Q-tables from the files that people save them in."""
