"""The manual, which is installed as `qtviz.docs` so that the Help menu can open it."""
