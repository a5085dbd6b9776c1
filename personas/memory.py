"""Keeping a long story within a prompt: a digest stands in for its older part."""

from bisect import bisect_left

from personas.answers import Writer
from personas.events import Digested
from personas.line import Line
from personas.observers.reading import Transcript
from personas.scene import Scene

# Shares of a prompt's room. The gap between the two is the step by which the window moves.
_DIGEST_ABOVE = 0.7
_KEEP_VERBATIM = 0.3

_DIGEST = """\
Here is a conversation{about}.

{material}

Summarize the text above as notes for its speakers, who will see nothing else of it. Keep names, numbers, \
promises, decisions, open questions and who holds which view."""


def lines_to_digest(scene: Scene, room: int) -> list[Line]:
    """The older part of the undigested story, once that has grown too long."""
    lines = scene.lines
    first = bisect_left(lines, scene.digest.upto + 1 if scene.digest else 0, key=lambda line: line.seq)
    if first == len(lines) or lines[-1].end - lines[first].start <= room * _DIGEST_ABOVE:
        return []
    return lines[
        first : bisect_left(lines, lines[-1].end - room * _KEEP_VERBATIM, key=lambda line: line.start)
    ]


async def digest(scene: Scene, lines: list[Line], writer: Writer) -> Digested:
    earlier = [scene.digest.text] if scene.digest else []
    transcript = Transcript.of(scene, lines)
    material = await transcript.condensed(writer, [*earlier, *transcript.passages])
    prompt = transcript.prompt(_DIGEST, material, min(writer.room // 8, 1000))
    return Digested(upto=lines[-1].seq, text=await writer.write(prompt))
