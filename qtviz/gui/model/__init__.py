"""What all workspaces share: the open document, players, the selection and background jobs."""
