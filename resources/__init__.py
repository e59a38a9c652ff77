"""Maps, demos, lessons, studies and icons."""
