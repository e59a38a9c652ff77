"""The .qtviz format: an SQLite database, and a commit log while it grows. See docs/files.md."""
