"""Finding again what was said: in this scene's log, in its notes, and in earlier scenes."""
