"""The window. It holds no algorithm."""
