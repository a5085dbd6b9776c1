"""/council: seats with different values negotiate one document, and code declares agreement."""

from personas.modes.council.commands import ProposeOptions, VoteOptions, propose, vote
from personas.modes.council.opening import CouncilOptions, prepare
from personas.modes.council.session import Council
from personas.modes.mode import Mode, ModeCommand

COUNCIL = Mode(
    "council",
    "council",
    "Have personas negotiate a plan, treaty or decision",
    CouncilOptions,
    prepare,
    Council.begin,
    commands=(
        ModeCommand("vote", "In a council, vote on the current draft", VoteOptions, vote),
        ModeCommand("propose", "In a council, propose a new draft", ProposeOptions, propose),
    ),
    typed_setup=("document",),
)
