"""The memory service: what a turn can find in its scene's log, and in the scenes before it."""
