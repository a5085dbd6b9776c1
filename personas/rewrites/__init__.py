"""Changing or copying the past. These replay the log, so they stand above the modes."""
