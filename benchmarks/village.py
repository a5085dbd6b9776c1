"""Made-up talk among eight speakers, with lone facts planted in it. The talk is of the same people and things."""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple


class Language(NamedTuple):
    """In the sentences, `{who}` is a trade's first form, and `{whose}` and `{whom}` are its others."""

    speakers: str
    trades: str
    things: str
    talk: tuple[str, ...]
    # Each with its question. `{speaker}` is one of the eight, and seldom the one who states it.
    facts: tuple[tuple[str, str], ...]


LANGUAGES = {
    "English": Language(
        "Ansel Brita Corvin Delia Emeric Fenna Garrick Hesper",
        "innkeeper baker ferryman miller tanner cooper weaver jailer falconer midwife sexton brewer "
        "mason potter tinker",
        "dog key boat lantern cellar harvest bridge letter market winter barrel chapel cart river debt fence well coat",
        (
            "I passed the {who} near the {thing} this morning.",
            "Has anybody asked the {who} about the {thing}?",
            "{speaker}, your {thing} is in a sorry state, and so is the {other}.",
            "They say the {thing} was better before the {other} came along.",
            "I would trade my {thing} for a decent {other}, whatever it is called.",
            "We hid from the rain and argued about the {thing} until dark.",
        ),
        (
            ("The {who}'s dog is called {word}.", "What is the name of the {who}'s dog?"),
            ("The {who} hides a key under the {word} stone.", "Where did the {who} hide that key?"),
            ("{speaker} owes the {who} {number} crowns.", "How much does {speaker} owe the {who}?"),
            ("The {who} was born in {word}, far to the north.", "Where was the {who} born?"),
        ),
    ),
    "Russian": Language(
        "Антон Борис Вера Глеб Дарья Егор Жанна Захар",
        "трактирщик пекарь/пекаря/пекарю паромщик мельник кожевник бондарь/бондаря/бондарю ткач тюремщик сокольник "
        "лекарь/лекаря/лекарю звонарь/звонаря/звонарю пивовар каменщик гончар кузнец",
        "собака ключ лодка фонарь погреб урожай мост письмо рынок зима бочка часовня "
        "телега река маяк забор колодец шуба",
        (
            "Утром я встретил {whose}, и разговор был один: {thing}.",
            "Кто-нибудь спрашивал {whose}, где {thing}?",
            "{speaker}, опять у тебя {thing} и {other} в беспорядке.",
            "Говорят, раньше {thing} никого не волновало, только {other}.",
            "Я бы отдал всё {whom}, лишь бы нашлась {thing}.",
            "Мы прятались от дождя и спорили до ночи, что важнее: {thing} или {other}.",
        ),
        (
            ("Собаку {whose} зовут {word}.", "Какое имя у собаки {whose}?"),
            ("{who} спрятал ключи у маяка {word}.", "Куда {who} спрятал ключ?"),
            ("{speaker} одолжил {whom} {number} крон.", "Сколько {speaker} одолжил {whom}?"),
            ("Родина {whose} далеко на севере, это {word}.", "Что известно о родине {whose}?"),
        ),
    ),
    "Japanese": Language(
        "アキラ ハルカ ケンジ ミドリ ソウタ ユキノ タケシ ナオミ",
        "宿屋 菓子屋 船頭 粉屋 革職人 桶屋 機織り 看守 鷹匠 産婆 墓守 杜氏 石工 陶工 鍛冶屋",
        "犬 鍵 小舟 提灯 地下室 収穫 橋 手紙 市場 冬 樽 教会 荷車 川 借金 垣根 井戸 外套",
        (
            "今朝、{thing}の近くで{who}に会いました。",
            "{thing}のことを{who}に聞いた人はいますか？",
            "{speaker}さんの{thing}も{other}もひどい状態ですね。",
            "{other}が来る前は{thing}がもっと良かったそうです。",
            "名前は知らないけれど、{thing}より{other}が欲しいです。",
            "雨宿りをしながら夜まで{thing}の話をしました。",
        ),
        (
            ("{who}の犬の名前は{word}です。", "{who}の犬の名前は何でしたか？"),
            ("{who}は鍵を{word}の下に隠しています。", "{who}は鍵をどこに隠しましたか？"),
            ("{speaker}は{who}から{number}両を借りています。", "{speaker}は{who}からいくら借りていますか？"),
            ("{who}は北の{word}で生まれました。", "{who}はどこで生まれたのですか？"),
        ),
    ),
}


@dataclass
class Village:
    """The talk of one language's speakers."""

    language: str
    random: Random

    def talk(self, lines: int) -> tuple[list[dict[str, str]], dict[str, str]]:
        """The lines to import, and the fact that answers each question."""
        words, random = LANGUAGES[self.language], self.random
        trades = words.trades.split()
        texts = [
            " ".join(
                each.format(**self._fields(random.choice(trades))) for each in random.sample(words.talk, 2)
            )
            for _ in range(lines)
        ]
        filled = ((pair, self._fields(trade)) for trade in trades for pair in words.facts)
        facts = {question.format(**fields): fact.format(**fields) for (fact, question), fields in filled}
        for at, fact in zip(random.sample(range(lines), len(facts)), facts.values(), strict=True):
            texts[at] = f"{fact} {random.choice(words.talk).format(**self._fields(random.choice(trades)))}"
        return [{"name": random.choice(words.speakers.split()), "text": text} for text in texts], facts

    def _fields(self, trade: str) -> dict[str, object]:
        words, random = LANGUAGES[self.language], self.random
        who, whose, whom = trade.split("/") if "/" in trade else (trade, f"{trade}а", f"{trade}у")
        thing, other = random.sample(words.things.split(), 2)
        word = "".join(random.choices("bdgklmnprstvz", k=7)).title()
        named = {"who": who, "whose": whose, "whom": whom, "thing": thing, "other": other, "word": word}
        return {**named, "speaker": random.choice(words.speakers.split()), "number": random.randint(11, 999)}
