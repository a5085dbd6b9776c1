"""How storage fails."""


class StorageError(Exception):
    """The database can't be used. The message says why."""


class DiskFull(StorageError):
    """The database has no space left."""


class Closed(StorageError):
    """The process is stopping, and has closed its database."""


class Conflict(Exception):
    """Another write took that key, used up that allowance or deleted that scene. Nothing of this one was kept."""
