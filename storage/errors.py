"""How storage fails."""


class StorageError(Exception):
    """The database can't be used. The message says why."""


class DiskFull(StorageError):
    pass


class Conflict(Exception):
    """Another write took that key, used up that allowance or deleted that scene. Nothing of this one was kept."""
