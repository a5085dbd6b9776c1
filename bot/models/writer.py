"""A model as the play uses it: every reply is checked, and redrafted if it fails."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from bot.chat.platform import Place
from bot.models.budgets import Account, OverBudget
from bot.models.catalog import Catalog, Model
from bot.models.meter import Meter
from bot.models.protocol import ModelError, Overflow
from personas.llm.answers import A, InvalidAnswer, Writer, describe, json_schema, read_answer
from personas.llm.content_rules import ContentRules
from personas.llm.prompt import Prompt
from personas.llm.replies import Finish, Flaw, check_reply
from personas.text import tokens

T = TypeVar("T")

_MOST_DRAFTS = 3
_ADVICE_TOKENS = 20
_CORRECTION_TOKENS = 90


@dataclass(frozen=True)
class MeteredWriter:
    """A `Writer` that charges one account for one model's calls, under the operator's content rules."""

    meter: Meter
    account: Account
    model: Model
    rules: ContentRules

    @property
    def room(self) -> int:
        return self.model.room - _ADVICE_TOKENS - self.rules.size

    async def write(self, prompt: Prompt) -> str:
        return await self.draft(lambda _room: prompt, lambda raw, finish: check_reply(raw, finish, None))

    async def answer(self, prompt: Prompt, schema: type[A]) -> A | None:
        return await self.fill(lambda _room: prompt, schema)

    async def fitting(self, work: Callable[[Writer], Awaitable[T]]) -> T:
        """Do work that cuts its material to our room, again if the model's window turns out smaller."""
        while True:
            room = self.room
            try:
                return await work(self)
            except Overflow:
                if self.room >= room:
                    raise

    async def draft(
        self,
        build: Callable[[int], Prompt],
        check: Callable[[str, Finish], str | Flaw],
        watcher: Callable[[str], None] | None = None,
    ) -> str:
        """Free text that passed `check`."""
        advice, cause, deadline = "", "", self._deadline()

        def advised(room: int) -> Prompt:
            return self.rules.imposed_on(build(room - _ADVICE_TOKENS - self.rules.size).adding(advice))

        for _ in range(_MOST_DRAFTS):
            completion = await self.meter.complete(
                self.account, self.model, advised, deadline, watcher=watcher
            )
            verdict = check(completion.text, completion.finish or "stop")
            if isinstance(verdict, str) and self.rules.forbid(verdict):
                verdict = Flaw.BANNED
            if isinstance(verdict, str):
                return verdict
            advice, cause = verdict.advice, verdict.cause
        raise ModelError(f"Three drafts by {self.model.name} were unusable, the last because {cause}.")

    async def fill(self, build: Callable[[int], Prompt], schema: type[A]) -> A | None:
        """An answer to the schema, or None after two invalid ones."""
        keys, correction, deadline = describe(schema), "", self._deadline()

        def described(room: int) -> Prompt:
            prompt = build(room - tokens(keys) - _CORRECTION_TOKENS - self.rules.size)
            # The schema's description never changes, so it goes in the system prompt, where it can be cached.
            return self.rules.imposed_on(
                replace(prompt, system=f"{prompt.system}\n\n{keys}").adding(correction)
            )

        for _ in range(2):
            completion = await self.meter.complete(
                self.account, self.model, described, deadline, json_schema(schema)
            )
            try:
                answer = read_answer(completion.text, schema)
                if not self.rules.forbid(answer.model_dump_json().replace("\\n", " ")):
                    return answer
                correction = Flaw.BANNED.advice
            except InvalidAnswer as problem:
                correction = f"Your last answer was invalid: {problem}."
        return None

    def _deadline(self) -> float:
        """The time on the loop's clock by which all the drafts and retries of a turn must end."""
        return asyncio.get_running_loop().time() + self.model.provider.seconds_per_turn


@dataclass(frozen=True)
class Writers:
    """A factory of `MeteredWriter`s, each for a place, a purpose and the people who pay."""

    catalog: Catalog
    meter: Meter
    rules: ContentRules
    is_moderator: Callable[[Place, str], Awaitable[bool]]

    def at(
        self, place: Place, scene: str, purpose: str, payers: Sequence[str], model: str | None = None
    ) -> MeteredWriter:
        return MeteredWriter(
            self.meter, self.account(place, scene, purpose, payers), self.catalog.get(model), self.rules
        )

    def account(self, place: Place, scene: str, purpose: str, payers: Sequence[str]) -> Account:
        return Account(place.community_key, scene, purpose, payers, partial(self.is_moderator, place))

    async def spent_budget(self, place: Place, person: str) -> OverBudget | None:
        """The refusal to give if the person may cause no more calls today, or else None."""
        return await self.meter.budgets.refusal_of(self.account(place, "", "", [person]))
