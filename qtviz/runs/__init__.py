"""What both games share: the record, settings, random streams and the simulation protocol."""
