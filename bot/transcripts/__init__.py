"""Transcripts out and in."""
