"""The Gymnasium workspace."""
