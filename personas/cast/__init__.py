"""Personas: what they are, their lorebooks, and inventing them."""
