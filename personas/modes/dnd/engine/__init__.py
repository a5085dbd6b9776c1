"""The rules: what is rolled, and what it changes."""
