"""The one error that is meant for a person to read."""


class Refusal(Exception):
    """Something can't be done. The message, in plain text, says why and what to do next."""
