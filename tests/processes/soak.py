"""Live scenes on both platforms under faults and chatter, and a count of what was lost, doubled or reordered."""

import asyncio
import re
from collections import Counter
from contextlib import aclosing, asynccontextmanager
from itertools import count, cycle
from random import Random

from bot.chat.markdown import plain
from bot.platforms.discord.platform import DiscordPlatform
from bot.platforms.slack.platform import SlackPlatform
from bot.scenes.codec import from_record
from bot.scenes.outbox import Outbox
from personas.modes import replay
from storage.store import Store
from tests.support.standins import discord_bridge, slack_fake
from tests.support.standins.serving import eventually
from tests.support.tables.discord import DiscordTable
from tests.support.tables.slack import SlackTable, SlackThread
from tests.support.tables.table import BOT

# Who starts a scene, the command and its options.
DEBATE = ("Host", "debate", {"topic": "Tea?", "rounds": 100, "cast": "Contrarian,Peacemaker,Kid,Poet,Farmer"})
MIXED = (
    DEBATE,
    ("Host", "dnd start", {"role": "watch", "rounds": 1000}),
    ("Host", "council", {"scenario": "A bridge?", "rounds": 100}),
    ("Ada", "dnd start", {"name": "Mira"}),
)
# Each paragraph of a turn and each message has one, and no two are alike.
TAG = re.compile(r"\btag\d+\b")

_DISCORD_CALLS = (
    *[discord_bridge.WEBHOOK_POST] * 4,
    discord_bridge.BOT_POST,
    r"POST /channels/\d+/messages/\d+/threads",
    r"GET /channels/\d+/messages$",
)
_SLACK_CALLS = (*["chat.postMessage"] * 4, "conversations.replies", "conversations.history")


class Soak:
    def __init__(self, discord, slack, model, seed, **variables):
        self.discord, self.slack, self.model = discord, slack, model
        self.random, self._tags = Random(seed), count()
        self.variables = {
            **discord.variables,
            **slack.variables,
            "GREENROOM_PACE": "0.5",
            "GREENROOM_SCENES_PER_PERSON": "1000",
            "GREENROOM_SCENES_PER_COMMUNITY": "1000",
            **variables,
        }
        self.faults = 0
        model.responder = self._reply

    @classmethod
    @asynccontextmanager
    async def standing_in(cls, model, folder, seed, **variables):
        async with (
            DiscordTable(model, folder).standing_in() as discord,
            SlackTable(model, folder).standing_in() as slack,
        ):
            yield cls(discord, slack, model, seed, **variables)

    @property
    def connected(self):
        return self.discord.bridge.connected and self.slack.slack.connected

    @property
    def threads(self):
        roots = (
            raw["ts"]
            for raw in self.slack.slack.messages["C1"]
            if raw.get("thread_ts", raw["ts"]) == raw["ts"]
        )
        return [
            *(self.discord.thread(thread.id) for thread in self.discord.channel.threads),
            *(SlackThread(self.slack, ts) for ts in roots),
        ]

    async def ask_for_scenes(self):
        """One on each platform. Nobody waits for the answer, which a kill may cut off."""
        who, command, options = next(self._kinds)
        typed = " ".join([command, *(f'{name}:"{value}"' for name, value in options.items())])
        self.slack.slack.slash(self.slack.id_of(who), "C1", "/greenroom", typed)
        await self.discord.member(who).slash(self.discord.channel, command, **options)

    async def open(self, scenes_each, kinds=(DEBATE,)):
        self._kinds = cycle(kinds)
        await eventually(lambda: self.connected)
        for _ in range(scenes_each):
            await self.ask_for_scenes()
        await eventually(lambda: len(self.threads) == 2 * scenes_each, seconds=120)

    @asynccontextmanager
    async def stirred(self, *, with_faults=True):
        """People write, whether or not the bot is up, and the platforms fail."""

        async def stir():
            while True:
                await asyncio.sleep(self.random.expovariate(8))
                await self.random.choice(self.threads)._say("Ada", f"I say tag{next(self._tags)}.")
                if with_faults:
                    self._add_fault()

        stirring = asyncio.create_task(stir())
        try:
            yield
        finally:
            stirring.cancel()
            for faults in (self.discord.bridge.faults, self.slack.slack.faults):
                self.faults -= len(faults)
                faults.clear()

    async def bring_to_rest(self):
        """Stop every scene, and wait until the bot has nothing left to do."""
        await eventually(lambda: self.connected, seconds=60)
        stopped = set()
        async with asyncio.timeout(120), aclosing(Store(self.variables["GREENROOM_DATABASE_URL"])) as store:
            await self._let_messages_arrive(store)
            while True:
                records = [record for record, _ in await store.directory.listing()]
                if all(record.activity == "over" and record.settled >= record.woken for record in records):
                    return
                known = {record.thread for record in records}
                for thread in self.threads:
                    if str(thread.id) in known - stopped:
                        stopped.add(str(thread.id))
                        await self._stop(thread)
                await asyncio.sleep(0.2)

    async def show_restless(self):
        async with aclosing(Store(self.variables["GREENROOM_DATABASE_URL"])) as store:
            for record, _ in await store.directory.listing():
                if record.activity != "over" or record.settled < record.woken:
                    log = await store.events(record.id, decode=from_record)
                    print("Not at rest:", record, [event.kind for event in log[-5:]])

    async def audit(self):
        """The threads as people see them, against the log."""
        found = Counter(lost=0, doubled=0, out_of_order=0)
        threads = {str(thread.id): thread for thread in self.threads}
        async with aclosing(Store(self.variables["GREENROOM_DATABASE_URL"])) as store:
            records = [record for record, _ in await store.directory.listing()]
            found.update(scenes=len(records), doubled=self._openings() - len(records))
            for record in records:
                log = await store.events(record.id, decode=from_record)
                thread = threads[record.thread]
                turns = [event.text for event in log if event.kind == "spoke"]
                said = [event.text for event in log if event.kind == "said"]
                posted = [seen.text for seen in thread.messages if seen.speaker not in (BOT, "Ada", "Mod")]
                notices, rolls = _notices_due(log, thread)
                found.update(turns=len(turns), posts=len(posted), messages=len(said), rolls=len(rolls))
                found.update(files=sum(event.kind == "filed" for event in log), **{log[0].mode: 1})
                surplus = len(thread.notices) - notices
                faults = {
                    "turns": _differences(turns, posted),
                    "messages": _differences(_messages_due(log, thread), said),
                    "notices": {"doubled": max(surplus, 0), "lost": max(-surplus, 0)},
                    "rolls": {"out_of_order": int(thread.rolls != rolls)},
                }
                if store.is_shared:
                    # Slack can hand two messages to two processes, and either may store its own first.
                    found.update(messages_overtaken=faults["messages"].pop("out_of_order"))
                for kind, counts in faults.items():
                    found.update(counts)
                    if any(counts.values()):
                        print(record.platform, log[0].mode, kind, counts, [event.kind for event in log[-5:]])
        return dict(found)

    async def _let_messages_arrive(self, store):
        """A scene that is over hears nothing more. One that never arrives is for the audit to count."""
        threads = {str(thread.id): thread for thread in self.threads}
        for record, _ in await store.directory.listing():
            for _ in range(20 if record.thread in threads else 0):
                log = await store.events(record.id, decode=from_record)
                if sum(event.kind == "said" for event in log) >= len(
                    _messages_due(log, threads[record.thread])
                ):
                    break
                await asyncio.sleep(0.5)

    def _openings(self):
        on_discord = self.discord.backend.messages[self.discord.channel.id].values()
        return sum(bool(message.components) for message in on_discord) + sum(
            isinstance(thread, SlackThread) for thread in self.threads
        )

    async def _stop(self, thread):
        if isinstance(thread, SlackThread):
            await thread._say("Mod", "!scene stop")
        else:
            await self.discord.member("Mod").slash(thread.handle, "scene stop")

    def _reply(self, request):
        self.model.requests.clear()
        if request.schema:
            return self._answer(request)
        # One in eight is too long for one message on either platform.
        paragraphs, sentences = (5, 14) if self.random.random() < 1 / 8 else (1, 1)
        return "\n\n".join(
            " ".join([f"So tag{next(self._tags)}.", *(self.model.sentence() for _ in range(sentences))])
            for _ in range(paragraphs)
        )

    def _answer(self, request):
        """Games have checks and fights, and councils agree only now and then."""
        keys, choice = request.schema["properties"], self.random.choice
        if "difficulty" in keys:
            return {"kind": choice(["check", "none", "attack", "attack"]), "target": "rat", "difficulty": 10}
        if "vote" in keys:
            votes = keys["vote"]["enum"]
            return {"vote": choice([*votes, *votes[1:] * 2]), "text": self.model.sentence()}
        return None

    def _add_fault(self):
        random, on_discord, on_slack = self.random, self.discord.bridge.faults, self.slack.slack.faults
        call, status = random.choice(_DISCORD_CALLS), random.choice([429, 500, 502, 503, 0])
        if random.random() < 0.5 and sum(fault.request == call for fault in on_discord) < 2:
            lands = status != 429 and random.random() < 0.6
            on_discord.append(discord_bridge.Fault(call, status, lands=lands, drops=status == 0))
            self.faults += 1
        call, outcome = random.choice(_SLACK_CALLS), random.choice([429, 500, 503, "internal_error", "drop"])
        if random.random() < 0.5 and sum(fault.method == call for fault in on_slack) < 2:
            on_slack.append(slack_fake.Fault(call, outcome, lands=outcome != 429 and random.random() < 0.6))
            self.faults += 1


def _notices_due(log, thread):
    """How many messages the bot owes under its own name, and the lines of its dice."""
    platform = SlackPlatform if isinstance(thread, SlackThread) else DiscordPlatform
    outbox = Outbox(object.__new__(platform), done=(0, 0))
    replay(log, outbox.add)
    posts = [part.post for part in outbox.pending if part.post.kind != "speech"]
    lines = (line for post in posts if post.kind == "roll" for line in plain(post.text).splitlines())
    return len(posts), [line for line in lines if line.startswith("🎲")]


def _messages_due(log, thread):
    """A scene that has reached its end hears no more, so there only those up to the last one that it heard."""
    written = [seen.text for seen in thread.messages if seen.speaker == "Ada"]
    # A digest that was being written can land after the end.
    if not any(event.kind == "ended" for event in log):
        return written
    heard = {event.text for event in log if event.kind == "said"}
    return written[: max((index for index, text in enumerate(written, 1) if text in heard), default=0)]


def _differences(due, actual):
    due, actual = (TAG.findall(" ".join(texts)) for texts in (due, actual))
    once = [tag for tag in dict.fromkeys(actual) if tag in set(due)]
    return {
        "lost": len(set(due) - set(actual)),
        "doubled": len(actual) - len(once),
        "out_of_order": sum(
            a != b for a, b in zip(once, (tag for tag in due if tag in set(once)), strict=True)
        ),
    }


async def kill_again_and_again(soak, greenroom, kills, scenes_each):
    """Mostly while scenes play, and now and then during the start, or as a scene opens."""
    random = Random(soak.random.random())
    await greenroom.start("run", **soak.variables)
    await soak.open(scenes_each, MIXED)
    async with soak.stirred():
        for _ in range(kills):
            if random.random() < 0.1:
                await asyncio.sleep(random.uniform(0, 2))
            else:
                await eventually(lambda: soak.connected, seconds=60)
                await asyncio.sleep(random.uniform(0, 2.5))
                if random.random() < 0.1:
                    await soak.ask_for_scenes()
                    await asyncio.sleep(random.uniform(0, 0.15))
            await greenroom.kill()
            await eventually(lambda: not (soak.discord.bridge.connected or soak.slack.slack.connected))
            # Slack gives up on an event in the end.
            if random.random() < 0.5:
                soak.slack.give_up_on_redelivery()
            process = await greenroom.start("run", **soak.variables)
    try:
        await soak.bring_to_rest()
    except TimeoutError:
        await soak.show_restless()
        raise
    process.terminate()
    _, log = await process.communicate()
    assert (process.returncode, b'"ERROR"' in log) == (0, False), log.decode()
    return await soak.audit()
