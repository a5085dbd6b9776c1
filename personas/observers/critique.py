"""The critique."""

from personas.llm.answers import Writer
from personas.observers.transcript import Transcript

_CRITIQUE = """\
Here is a conversation{about}.

{material}

Review the conversation above, without quoting it. First say in a sentence what kind of character each speaker \
seems to be, judging only by what they said. Then say critically how it flowed: where it moved forward, where it \
circled or dodged, and what nobody raised."""


async def critique(transcript: Transcript, writer: Writer) -> str:
    material = await transcript.condensed(writer)
    return await writer.write(transcript.prompt(_CRITIQUE, material, 900, "a frank critic"))
