"""The critique."""

from personas.llm.answers import Writer
from personas.llm.templates import Template
from personas.observers.transcript import Transcript

_CRITIQUE = Template(
    "critique",
    "Review it. Say what kind of character each speaker seems to be, judging only by what they said. Then say "
    "critically how it flowed: where it moved forward, where it circled or dodged, and what nobody raised. "
    "Chat shows no tables.",
)


async def critique(transcript: Transcript, writer: Writer) -> str:
    material, task = await transcript.condensed(writer), transcript.task_or_question(_CRITIQUE)
    return await writer.write(
        transcript.prompt(writer, material, task, 900, role="a frank critic", deliberates=True)
    )
