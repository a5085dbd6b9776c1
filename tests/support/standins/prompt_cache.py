"""Each provider's rule for finding a cached prefix, as its documentation gives it. Four characters are a token."""

from dataclasses import dataclass, field
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

_SHORTEST = 1024
READ, WRITE = 0.1, 1.25


class Counts(NamedTuple):
    # It includes the other two.
    sent: int
    read: int = 0
    written: int = 0

    @property
    def cost(self):
        """In uncached tokens."""
        return self.sent - self.read - self.written + READ * self.read + WRITE * self.written


@dataclass
class PromptCache:
    _entries: set = field(default_factory=set)
    _prompts: list = field(default_factory=list)

    def look_up(self, body):
        system = [{"role": "system", "content": body["system"]}] if "system" in body else []
        blocks = [
            (turn["role"], block)
            for turn in (*system, *body["messages"])
            for block in _blocks(turn["content"])
        ]
        # A different model or schema is a different prefix.
        start = hash(str([body.get(key) for key in ("model", "response_format", "output_config")]))
        prefixes = list(accumulate(blocks, lambda key, it: hash((key, it[0], it[1]["text"])), initial=start))[
            1:
        ]
        sizes = [length // 4 for length in accumulate(len(block["text"]) for _, block in blocks)]

        def marked(name):
            return [index for index, (_, block) in enumerate(blocks) if name in block]

        if body["model"].startswith("gpt-"):
            # OpenAI looks only at this request's breakpoints, and writes the last four.
            is_explicit = body.get("prompt_cache_options", {}).get("mode") == "explicit"
            marks = marked("prompt_cache_breakpoint") + [len(blocks) - 1] * (not is_explicit)
            looked_at, marks = marks[:2] + marks[-50:], marks[-4:]
        elif "claude" in body["model"]:
            # Anthropic also looks at the 20 blocks before each marker.
            marks = marked("cache_control")
            assert len(marks) <= 4
            looked_at = [index for mark in marks for index in range(max(mark - 19, 0), mark + 1)]
        else:
            return self._look_up_any_prefix("".join(block["text"] for _, block in blocks))
        read = max((sizes[index] for index in looked_at if prefixes[index] in self._entries), default=0)
        cacheable = [index for index in marks if sizes[index] >= _SHORTEST]
        self._entries.update(prefixes[index] for index in cacheable)
        return Counts(sizes[-1], read, max([0, *(sizes[index] - read for index in cacheable)]))

    def _look_up_any_prefix(self, text):
        """Gemini and DeepSeek need no marker, and charge nothing for writing."""
        common = (commonprefix([text, earlier]) for earlier in self._prompts[-20:])  # noqa: RUF071 (by letters)
        shared = max(map(len, common), default=0) // 4
        self._prompts.append(text)
        return Counts(len(text) // 4, shared if shared >= _SHORTEST else 0)


def _blocks(content):
    return [{"text": content}] if isinstance(content, str) else content
