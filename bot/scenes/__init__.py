"""Scenes in memory, and their way to and from the database."""
