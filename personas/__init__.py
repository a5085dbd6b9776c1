"""The play: who speaks, what they are shown and what counts. No I/O, no clock, no global random."""
