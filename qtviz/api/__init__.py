"""The Python API. `qtviz` itself offers these names; none of them loads Qt."""
