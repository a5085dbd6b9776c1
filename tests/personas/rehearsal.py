"""Playing scenes with no bot: the pure rules, driven by a model that answers at random or with garbage."""

import json
from random import Random

from bot.scenes.codec import from_record, to_record
from personas.llm.answers import InvalidAnswer, json_schema, read_answer
from personas.llm.profiles import PromptContext
from personas.log.events import Person, Spoke
from personas.modes import replay
from personas.modes.mode import OpeningContext
from personas.scene.due_work import next_work
from personas.scene.steps import Act, Ask

HOST = Person(id="host", name="Host")


class RandomWriter:
    context = PromptContext(8000)

    def __init__(self, random, words, garbage=0.1):
        self.random, self.words, self.garbage = random, words, garbage

    async def write(self, prompt):
        return self.random.choice(self.words)

    async def answer(self, prompt, schema):
        return self.fill(schema)

    def fill(self, schema):
        fields = json_schema(schema)["properties"]
        raw = json.dumps({name: self._value(field) for name, field in fields.items()})
        if self.random.random() < self.garbage:
            raw = self.random.choice(
                [raw[: len(raw) // 2], "null", "[]", '{"kind": 7}', raw.replace("1", "-9e99")]
            )
        try:
            return read_answer(raw, schema)
        except InvalidAnswer:
            return None

    def _value(self, field):
        random = self.random
        if "enum" in field:
            return random.choice(field["enum"])
        match field["type"]:
            case "array":
                return [self._value(field["items"]) for _ in range(random.randint(3, 5))]
            case "integer":
                return random.randint(field.get("minimum", 0), min(field.get("maximum", 30), 30))
            case "boolean":
                return random.random() < 0.5
        return random.choice(self.words).ljust(field.get("minLength", 0), "x")


class Rehearsal:
    def __init__(self, seed, words, garbage=0.1):
        self.random = Random(seed)
        self.writer = RandomWriter(self.random, words, garbage)
        self.log, self.scene = [], None

    async def open(self, mode, **options):
        context = OpeningContext(mode.name, HOST, {}, self.writer, self.random)
        self.append(await mode.prepare(mode.options.fill(options), context))

    def append(self, events):
        for event in events:
            self.log.append(event := event.model_copy(update={"seq": len(self.log) + 1}))
            if self.scene is None:
                self.scene = replay([event])
            else:
                self.scene.apply(event)

    def work(self):
        """Take the scene's next step. False if it is at rest."""
        match work := next_work(self.scene):
            case None:
                return False
            case Act():
                self.append(work.resolve(self.random))
            case Ask():
                self.append(work.resolve(self.writer.fill(work.schema), self.random))
            case _:
                self.append(
                    [Spoke(seat=work.seat, text=self.random.choice(self.writer.words), heard=len(self.log))]
                )
        return True

    def replayed(self):
        """The scene as it would be loaded from the database."""
        return replay(from_record(to_record(event)) for event in self.log)
