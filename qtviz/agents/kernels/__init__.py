"""The compiled learners. A game's kernel calls them directly; Python goes through `Agent`."""
