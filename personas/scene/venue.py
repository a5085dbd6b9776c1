"""Where a scene is played, and what follows from that."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Venue:
    """A kind of place, as the rules that differ from one to another."""

    # People were talking here first. The cast joins their talk, and another cast can be called after this one.
    belongs_to_people: bool
    # At rest, the cast hears nothing until somebody calls it back.
    cast_leaves_at_rest: bool


OWN_THREAD = Venue(belongs_to_people=False, cast_leaves_at_rest=False)
VISITED_THREAD = Venue(belongs_to_people=True, cast_leaves_at_rest=True)
