"""All that the models are told about a council, and what they may answer."""

from typing import Literal

from pydantic import Field

from personas.llm.answers import Answer
from personas.llm.templates import Template

LONGEST_DRAFT = 4000

SETTING = Template(
    "council.setting",
    """\
You sit on a council with {others}. The matter before it: "{scenario}"
The council must agree on one written {document}. Stand up for your own values, but trade what matters less for \
what matters most. Nothing is agreed until every member has voted for the same draft.""",
)
LENGTH = Template(
    "council.length", "Take the space that your reasons and figures need, which is usually 100 to 250 words."
)
OPEN = Template(
    "council.open", "Give your view of the matter, and say what the {document} must contain for you, and why."
)
DISCUSS = Template(
    "council.discuss",
    """\
Draft {number} reads:
{draft}

Say what you can accept in it, and what must change and why. You will vote or amend after this. {last_round}""",
)
LAST_ROUND = Template(
    "council.last_round", "This is the last round, so offer what you can to reach agreement."
)
PROPOSE = Template(
    "council.propose",
    "You are {name}. Write the first draft of the {document} from what has been said, as the finished thing: "
    "concrete, complete, and clear to somebody who wasn't here.",
)
DECIDE = Template(
    "council.decide",
    """\
Draft {number} reads:
{draft}

You are {name}. Vote on it, in line with what you have said. Accept it if you can live with it.""",
)


class Proposal(Answer):
    """A member's first draft of the document."""

    text: str = Field(description="The whole draft.", min_length=10, max_length=LONGEST_DRAFT)


class FinalVote(Answer):
    """A member's vote on a draft that can no longer be amended."""

    vote: Literal["accept", "reject"] = Field(description="Your vote on the draft as it stands.")
    objection: str = Field(
        default="", description="If you don't accept, why, in one sentence.", max_length=300
    )


class Decision(Answer):
    """A member's vote on a draft, or an amendment to it."""

    vote: Literal["accept", "reject", "amend"] = Field(description="Amending resets everybody's vote.")
    objection: str = Field(
        default="", description="If you don't accept, why, in one sentence.", max_length=300
    )
    text: str = Field(
        default="", description="To amend, the whole new draft; else empty.", max_length=LONGEST_DRAFT
    )
