"""SillyTavern's chat files: a header line, then one message a line."""

import json
from collections.abc import Sequence

from bot.transcripts.entries import entries_of
from personas.log.events import Event


def write(log: Sequence[Event]) -> str:
    scene, entries = entries_of(log)
    header = {
        "user_name": scene.host.name,
        "character_name": scene.opened.seats[0].persona.name,
        "create_date": entries[0].at.isoformat(),
        "chat_metadata": {},
    }
    messages = (
        {
            "name": post.speaker,
            "is_user": post.kind == "human",
            # SillyTavern keeps these out of its prompts, as we keep notices and reports out of ours.
            "is_system": post.kind not in ("speech", "human") or bool(only_for),
            "send_date": at.isoformat(),
            "mes": post.text,
            "extra": {},
        }
        for post, at, only_for in entries
    )
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in (header, *messages))
