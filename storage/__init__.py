"""The log and its side tables, in SQL. Knows no mode and no platform."""
