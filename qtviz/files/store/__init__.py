"""The .qtviz format: an SQLite file of items and compressed chunks. See docs/files.md."""
