"""Several processes on one PostgreSQL database. It needs the `postgres` extra."""
