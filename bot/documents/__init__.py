"""Reading the files that people post."""
