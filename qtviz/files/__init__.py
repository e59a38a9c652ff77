"""Reading and writing: the .qtviz format, PGN, Q-tables and exports."""
