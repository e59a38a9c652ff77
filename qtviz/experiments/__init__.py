"""Studies: paired seeds, parallel runs and statistics."""
