"""The compiled game loop: the arena, the scripted teams and the learners."""
