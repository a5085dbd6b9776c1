"""An operator's opt-in record of every model call, words and all: one JSON object a line."""

import json
import logging
from pathlib import Path

from bot.models.protocol import Completion
from personas.llm.prompt import Prompt
from personas.refusal import Refusal
from storage.records import CallRecord

log = logging.getLogger(__name__)


class Trace:
    """The file to which each call's prompt and reply are appended. Pictures are left out."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._append("")
        except OSError as error:
            raise Refusal(f"I can't write {path}, which GREENROOM_TRACE names: {error.strerror}.") from None

    def add(self, call: CallRecord, prompt: Prompt, reply: Completion, seconds: float) -> None:
        words = {
            "system": prompt.system,
            "turns": prompt.without_pictures().messages(),
            "reply": reply.text,
            "finish": reply.finish,
        }
        try:
            self._append(json.dumps({**call._asdict(), "seconds": round(seconds, 3), **words}) + "\n")
        except OSError as error:
            log.warning("The trace can't be written: %s", error.strerror)

    def _append(self, line: str) -> None:
        # Opened each time, so that the operator can move or delete it while the bot runs.
        self._path.touch(mode=0o600)
        with self._path.open("a", encoding="utf-8") as file:
            file.write(line)
