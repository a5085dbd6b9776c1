"""A scene's state, and its contract with a mode."""
