"""Naming those who may know of a private event: seats by their ids, and people by their keys."""

from personas.log.events import Person


def person_key(person: Person | str) -> str:
    """How an audience names a person, as against a seat."""
    return f"person:{person if isinstance(person, str) else person.id}"


def is_person_key(listener: str) -> bool:
    return listener.startswith("person:")
