"""How storage fails."""


class StorageError(Exception):
    """The database can't be used. The message says why."""


class Conflict(Exception):
    """Somebody else wrote that sequence number or receipt first. Nothing of this write was kept."""
