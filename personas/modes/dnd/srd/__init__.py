"""The numbers of the System Reference Document, as data."""
