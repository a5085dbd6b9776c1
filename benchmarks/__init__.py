"""Measurements. docs/ has the current figures."""
