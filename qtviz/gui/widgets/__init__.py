"""Passive views: data in, signals out."""
