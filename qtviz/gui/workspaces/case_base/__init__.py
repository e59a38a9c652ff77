"""The Case base workspace."""
