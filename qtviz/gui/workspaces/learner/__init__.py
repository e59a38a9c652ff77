"""The views of a learner from `qtviz.agents`, for the workspace of any game that it plays."""
