"""The same scenes in English and in Japanese."""

from dataclasses import dataclass

import pytest


@dataclass(frozen=True)
class Language:
    topic: str
    names: tuple[str, str, str]
    lines: tuple[str, str, str]
    # Names the third persona.
    character_class: str
    summary: tuple[str, str]

    def cast(self, count):
        return f'cast:"{", ".join(self.names[:count])}"'


ENGLISH = Language(
    "Should cities ban cars?",
    ("Vex", "Mira", "Bram"),
    ("Exhaust fumes poison children.", "Village buses run twice daily.", "Parking swallows downtown land."),
    "What would Bram say?",
    ("Mira noted that village buses are rare.", "Vex blamed exhaust fumes."),
)
JAPANESE = Language(
    "都市は車を禁止すべきか",
    ("太郎", "花子", "健太"),
    (
        "排気ガスは子供の健康を害します。",
        "田舎のバスは一日二本だけです。",
        "駐車場が都心の土地を奪っています。",
    ),
    "健太さんはどう思いますか。",
    ("花子は田舎のバスの少なさを指摘した。", "太郎は排気ガスを問題にした。"),
)

in_both_languages = pytest.mark.parametrize("language", [ENGLISH, JAPANESE], ids=["English", "Japanese"])


def invented(count):
    return [{"name": "x", "description": "Somebody with views.", "emoji": "🙂"}] * count
