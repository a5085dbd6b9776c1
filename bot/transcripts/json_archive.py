"""Our own JSON: the log itself, from which a scene can be restored."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pydantic import ValidationError

from personas.log.events import KINDS, Event, PictureAttached
from personas.refusal import Refusal
from personas.scene.story import PICTURES_KEPT

FORMAT, VERSION = "greenroom", 1


def write(log: Sequence[Event]) -> str:
    # No prompt shows these again, and they would make the file too large to import.
    old = {
        event.seq for event in [each for each in log if isinstance(each, PictureAttached)][:-PICTURES_KEPT]
    }
    kept = (event.model_copy(update={"text": ""}) if event.seq in old else event for event in log)
    rows = (
        json.dumps({"kind": event.kind, **event.model_dump(mode="json")}, ensure_ascii=False)
        for event in kept
    )
    return f'{{"format": "{FORMAT}", "version": {VERSION}, "events": [\n' + ",\n".join(rows) + "\n]}\n"


def read(document: dict[str, Any]) -> list[Event]:
    if document.get("version") != VERSION:
        raise Refusal(
            f"it is of version {str(document.get('version'))[:20]}, and this Greenroom reads version {VERSION}"
        )
    if not isinstance(rows := document.get("events"), list) or not rows:
        raise Refusal("it has no events")
    log = [_event(number, row) for number, row in enumerate(rows, 1)]
    for number, (before, after) in enumerate(pairwise(log), 2):
        if before.seq >= after.seq:
            raise Refusal(
                f'its events are out of order: the "seq" of event {number} must be above {before.seq}'
            )
    return log


def _event(number: int, row: object) -> Event:
    if not isinstance(row, dict) or not isinstance(kind := row.get("kind"), str) or kind not in KINDS:
        raise Refusal(f"event {number} is of no kind that I know")
    try:
        return KINDS[kind].model_validate(row)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refusal(
            f"in event {number}, {'.'.join(map(str, problem['loc']))[:60]}: {problem['msg']}"
        ) from None
