"""The running program: its parts put together, served and checked."""
