"""Playing live scenes: the loop, the scheduler, and one file for each chore."""
