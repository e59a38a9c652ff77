"""Chess: move generation, search, case memory and the MACE players."""
