"""How much of a file is read. docs/files.md states each of these."""

LARGEST_FILE = 20_000_000
# Of a Word or Excel file, which is a zip archive.
LARGEST_UNPACKED = 60_000_000
MOST_PAGES = 2000
MOST_PIXELS = 110_000_000
# For the files of one message, one command or one thread together.
MOST_FILES = 20
MOST_SECONDS = 90
MOST_MEMORY = 2_000_000_000
