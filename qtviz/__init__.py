"""See how case-based learners think."""

__version__ = "0.1.0"
