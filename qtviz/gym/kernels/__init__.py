"""The compiled loop of a Gymnasium run."""
