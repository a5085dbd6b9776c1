"""Keeping a long story within a prompt: a digest stands in for its older part."""

from bisect import bisect_left

from personas.llm.answers import Writer
from personas.log.events import Digested
from personas.observers.reading import Transcript
from personas.scene.state import Scene
from personas.scene.story import Line
from personas.text import clip, tokens

# Shares of a prompt's room: the story's size that starts a digest, and how much of it stays word for word.
# They are far apart so that digests are rare, since each one invalidates every speaker's cached prefix.
_DIGEST_ABOVE = 0.7
_KEEP_VERBATIM = 0.2


_DIGEST = """\
Here is a conversation{about}.

{material}

Summarize the text above as notes for its speakers, who will see nothing else of it. Keep names, numbers, \
promises, decisions, open questions and who holds which view."""


def lines_to_digest(scene: Scene, room: int) -> list[Line]:
    """The older part of the undigested story, once that has grown too long."""
    story = scene.story
    digested = tokens(story.digest.text) if story.digest else 0
    if not story.lines or digested + story.length - story.lines[0].start <= room * _DIGEST_ABOVE:
        return []
    older = story.lines[
        : bisect_left(story.lines, story.length - room * _KEEP_VERBATIM, key=lambda line: line.start)
    ]
    # Unanswered messages, or else the last line, stay word for word: the next speaker replies to them.
    keep_from = (scene.unanswered or story.lines[-1:])[0].seq
    older = [line for line in older if line.seq < keep_from]
    return older if older and older[-1].end - older[0].start > room * _KEEP_VERBATIM else []


async def digest(scene: Scene, lines: list[Line], writer: Writer) -> Digested:
    size = min(writer.room // 8, 1000)
    earlier = [scene.story.digest.text] if scene.story.digest else []
    transcript = Transcript.of(scene, lines)
    material = await transcript.condensed(writer, [*earlier, *transcript.passages])
    text = await writer.write(transcript.prompt(_DIGEST, material, size))
    return Digested(upto=lines[-1].seq, text=clip(text, size * 2))
