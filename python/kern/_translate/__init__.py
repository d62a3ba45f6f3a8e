"""Translates Python syntax to generic kern IR text. It types nothing, runs nothing, and needs no other package."""
