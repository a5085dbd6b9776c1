"""The personas and scenarios that can be called by name, and the files that they come from."""
