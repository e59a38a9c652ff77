"""The compiled game loop: the arena and the scripted teams."""
