"""The kernel compiler and the random streams."""
