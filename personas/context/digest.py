"""Keeping a long story within a prompt: digests stand in for its older part.

Each stretch has a digest that is made from its own lines alone, so a change to one line costs only that stretch.
When the digests grow too long together, one more is made from them, and takes their place.
"""

from bisect import bisect_left

from personas.llm.answers import Writer
from personas.log.events import Digested
from personas.observers.transcript import Transcript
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
    """The first stretch that has lost its digest; or else the older undigested lines, once they are too many."""
    story = scene.story
    if story.gaps:
        ends = min(each.since for each in story.digests if each.upto > story.gaps[0].seq)
        return [line for line in story.gaps if line.seq <= ends]
    if not story.lines or tokens(story.digest) + story.length - story.lines[0].start <= room * _DIGEST_ABOVE:
        return []
    older = story.lines[
        : bisect_left(story.lines, story.length - room * _KEEP_VERBATIM, key=lambda line: line.start)
    ]
    # Unanswered messages, or else the last line, stay word for word: the next speaker replies to them.
    keep_from = (scene.unanswered or story.lines[-1:])[0].seq
    older = [line for line in older if line.seq < keep_from]
    return older if older and older[-1].end - older[0].start > room * _KEEP_VERBATIM else []


async def digest(scene: Scene, lines: list[Line], writer: Writer) -> list[Digested]:
    """The digest of the lines, and one of all the digests if they are then too long."""
    story, transcript = scene.story, Transcript.of(scene, lines)
    earlier, is_whole = list(story.digests), not story.gaps or story.gaps[-1] is lines[-1]
    size = min(writer.room // 8, 1000)

    async def written(passages: list[str]) -> str:
        material = await transcript.condensed(writer, passages)
        return clip(await writer.write(transcript.prompt(_DIGEST, material, size)), size * 2)

    since = max((each.upto for each in earlier if each.upto < lines[0].seq), default=0)
    stretch = Digested(since=since, upto=lines[-1].seq, text=await written(transcript.passages))
    digests = sorted([*earlier, stretch], key=lambda each: each.upto)
    texts = [each.text for each in digests]
    if not (earlier and is_whole and sum(map(tokens, texts)) > size):
        return [stretch]
    return [stretch, Digested(upto=digests[-1].upto, text=await written(texts))]
