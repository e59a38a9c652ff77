"""The frame around the workspaces: actions, transport, files, lessons and export."""
