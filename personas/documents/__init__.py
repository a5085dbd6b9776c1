"""Files that a scene reads: their passages, and which of those a prompt shows."""
