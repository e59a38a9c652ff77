"""The compiled parts of chess. Only entry points, marked `entry`, may be called from Python."""
