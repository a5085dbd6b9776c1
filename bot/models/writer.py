"""A model as the play uses it: every reply is checked, continued if the cap cut it, and redrafted if it fails."""

import asyncio
from collections.abc import Awaitable, Callable, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from bot.models.budgets import Account
from bot.models.catalog import Model
from bot.models.meter import Meter
from bot.models.protocol import Completion, ModelError, Overflow
from bot.models.request import Task
from personas.llm.answers import A, InvalidAnswer, Writer, describe, json_schema, read_answer
from personas.llm.content_rules import ContentRules
from personas.llm.profiles import PromptContext
from personas.llm.prompt import Prompt
from personas.llm.replies import Accepted, Expectation, Finish, Flaw, joined, own_words
from personas.llm.settings import WritingSettings
from personas.llm.templates import Template
from personas.llm.wrappers import has_unopened_thought, unwrapped
from personas.refusal import Refusal
from personas.text import clip, printable, tokens

T = TypeVar("T")
Build = Callable[[PromptContext], Prompt]
Watcher = Callable[[str], None] | None

_MOST_DRAFTS, _MOST_CONTINUATIONS = 3, 2
# As if the model had been told of each, and had written the same again.
_EVERY_DOUBT = frozenset(Flaw)
# The characters at a cut reply's end by which its continuation is joined to it.
_ENDING = 60
# For the date and any advice, and for a correction of a structured answer.
_SPARE_TOKENS, _CORRECTION_TOKENS = 50, 90
_TODAY = Template("today", "Outside any fiction, today is {date:%A, %d %B %Y}.")
_NOT_POSTED = "That draft has not been posted."
_WAS_CUT = "A length limit cut that off."
_GO_ON = 'Go on from exactly there to its end, beginning with these last words of it: "{ending}"'


class Written(NamedTuple):
    """A reply that has passed its checks."""

    text: str
    lost_others_lines: bool
    # As in `Prompt`.
    cuts: tuple[str, ...]


class _Draft(NamedTuple):
    """A reply that has yet to be checked."""

    raw: str
    finish: Finish


@dataclass
class _Job:
    """One reply in the making: its drafts and continuations share a deadline."""

    build: Build
    task: Task
    deadline: float
    # Those of the prompt as it was first built.
    cuts: tuple[str, ...] = ()
    drafts: int = 0


@dataclass(frozen=True)
class MeteredWriter:
    """A `Writer` that charges one account for one model's calls, under the content rules and the settings."""

    meter: Meter
    account: Account
    model: Model
    rules: ContentRules
    settings: WritingSettings

    @property
    def context(self) -> PromptContext:
        return self._context(self.model.room)

    async def write(self, prompt: Prompt) -> str:
        return (await self.draft(lambda _: prompt, Expectation(), deliberates=prompt.deliberates)).text

    async def answer(self, prompt: Prompt, schema: type[A]) -> A | None:
        return await self.fill(lambda _: prompt, schema)

    async def fitting(self, work: Callable[[Writer], Awaitable[T]]) -> T:
        """Do work that cuts its material to our room, again if the model's window turns out smaller."""
        while True:
            room = self.model.room
            try:
                return await work(self)
            except Overflow:
                if self.model.room >= room:
                    raise

    async def draft(
        self, build: Build, expected: Expectation, watcher: Watcher = None, *, deliberates: bool = False
    ) -> Written:
        """Free text that has passed the profile's checks."""
        job, warned = self._job(build, Task(thinking=self._thinking(deliberates))), set[Flaw]()
        draft = await self._whole_reply(job, build, expected, watcher)
        while (
            isinstance(verdict := self._checked(draft, expected, warned), Flaw) and job.drafts < _MOST_DRAFTS
        ):
            warned.add(verdict)
            try:
                draft = await self._whole_reply(
                    job, self._redrafting(build, draft, verdict), expected, watcher
                )
            except Refusal:
                if isinstance(self._checked(draft, expected, _EVERY_DOUBT), Flaw):
                    raise
                break
        # A draft that is only in doubt is better than a paused scene.
        if isinstance(verdict, Flaw) and isinstance(
            verdict := self._checked(draft, expected, _EVERY_DOUBT), Flaw
        ):
            raise ModelError(
                f"Three drafts by {self.model.name} were unusable, the last because {verdict.cause}."
            )
        return Written(*verdict, job.cuts)

    async def fill(self, build: Build, schema: type[A]) -> A | None:
        """An answer to the schema, or None after two invalid ones."""
        keys, correction, growth = describe(schema), "", 1

        def described(context: PromptContext) -> Prompt:
            prompt = build(replace(context, room=context.room - tokens(keys) - _CORRECTION_TOKENS))
            cap = max(prompt.reply_tokens, context.profile.least_cap) * growth
            # The schema's description never changes, so it goes in the system prompt, where it can be cached.
            return replace(prompt, system=f"{prompt.system}\n\n{keys}", reply_tokens=cap).adding(correction)

        job = self._job(
            described, Task(json_schema(schema), self._thinking(described(self.context).deliberates))
        )
        for _ in range(2):
            completion = await self._complete(job, described)
            try:
                answer = read_answer(completion.text, schema)
                if not self.rules.forbid(text := answer.model_dump_json().replace("\\n", " ")):
                    return answer
                correction = f"Your last answer was not used. {self._advice(Flaw.BANNED, text)}"
            except InvalidAnswer as problem:
                correction = f"Your last answer was invalid: {problem}."
                # Half an object can't be continued.
                growth = 4 if completion.finish == "length" and self.model.profile.revises else 1
        return None

    async def _whole_reply(self, job: _Job, build: Build, expected: Expectation, watcher: Watcher) -> _Draft:
        job.drafts += 1
        completion = await self._complete(job, build, self._past_reasoning(watcher))
        if completion.finish != "length" or not self.model.profile.revises:
            return _Draft(completion.text, completion.finish or "stop")
        raw, text = printable(completion.text), unwrapped(completion.text)
        if not raw.rstrip().endswith(text[-_ENDING:]):
            # The cap cut only what came after the reply's own end.
            return _Draft(text, "stop")
        # What has been written stands, with its mark, if no more can be had.
        with suppress(Refusal):
            for _ in range(_MOST_CONTINUATIONS):
                ending = text[-_ENDING:].partition(" ")[2] or text[-_ENDING:]
                more = await self._complete(
                    job, _following(build, text, _WAS_CUT, _GO_ON.format(ending=ending))
                )
                if text.endswith(own_words(more.text, expected.voices)):
                    break
                text, raw = joined(text + raw[len(raw.rstrip()) :], more.text, expected.voices), more.text
                if more.finish != "length":
                    return _Draft(text, "stop")
        return _Draft(text, "length")

    def _past_reasoning(self, watcher: Watcher) -> Watcher:
        if watcher and self.model.hides_opening_tag:
            return lambda raw: watcher(raw if has_unopened_thought(raw) else "")
        return watcher

    async def _complete(self, job: _Job, build: Build, watcher: Watcher = None) -> Completion:
        profile, has_pictures = self.model.profile, False

        def finished(room: int) -> Prompt:
            nonlocal has_pictures
            prompt = build(self._context(room))
            has_pictures = bool(prompt.pictures)
            job.cuts = prompt.cuts if build is job.build else job.cuts
            system = f"{prompt.system}\n\n{profile.word(_TODAY, date=datetime.now(UTC))}".rstrip()
            return self.rules.imposed_on(
                replace(prompt, system=system, reply_tokens=max(prompt.reply_tokens, profile.least_cap))
            )

        completion = await self.meter.complete(
            self.account, self.model, finished, job.task, job.deadline, watcher
        )
        if has_pictures and not completion.saw_pictures and "pictures" not in job.cuts:
            job.cuts += ("pictures",)
        return completion

    def _checked(self, draft: _Draft, expected: Expectation, warned: Set[Flaw]) -> Accepted | Flaw:
        verdict = self.model.profile.check(*draft, expected, warned)
        return Flaw.BANNED if isinstance(verdict, Accepted) and self.rules.forbid(verdict.text) else verdict

    def _redrafting(self, build: Build, draft: _Draft, flaw: Flaw) -> Build:
        profile = self.model.profile
        text = unwrapped(draft.raw)
        advice = self._advice(flaw, text)
        if profile.revises and text:
            return _following(build, text, _NOT_POSTED, advice)
        return lambda context: build(context).adding(advice)

    def _advice(self, flaw: Flaw, text: str) -> str:
        return self.model.profile.word(
            Template(f"advice.{flaw.name}", flaw.advice), word=self.rules.forbid(text)
        )

    def _context(self, room: int) -> PromptContext:
        return PromptContext(room - _SPARE_TOKENS - self.rules.size, self.model.profile, self.settings)

    def _thinking(self, deliberates: bool) -> str:
        if not self.model.profile.may_think:
            return "off"
        return self.settings.thinking or ("low" if deliberates and self.model.has_room_to_think else "off")

    def _job(self, build: Build, task: Task) -> _Job:
        return _Job(build, task, asyncio.get_running_loop().time() + self.model.seconds_for(task))


def _following(build: Build, reply: str, remark: str, cue: str) -> Build:
    def followed(context: PromptContext) -> Prompt:
        shown = clip(reply, context.room // 2)
        room = context.room - tokens(shown + remark + cue) - 10
        return build(replace(context, room=room)).after(shown, remark, cue)

    return followed
