"""Binary table formats as plain Python data. No code that a file holds or names is run."""
