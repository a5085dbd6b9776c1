"""Keywords, for matching one text to another with no model."""

import re
import unicodedata
from functools import lru_cache

from Stemmer import Stemmer

from personas.text import UNSPACED

_RUNS = re.compile(rf"([{UNSPACED}]+)|([^\W{UNSPACED}]+)")
_ONLY_HIRAGANA = re.compile("[\u3040-\u309f]+")
_LATIN_WITH_ACCENTS, _ACCENT = re.compile("[0-\u024f\u1e00-\u1eff]+"), re.compile("[\u0300-\u036f]")
_HAN = re.compile("[\u3400-\u9fff]")
_COMMON = frozenset(
    """about again all also and any are been being but can could did does doing done for from had has have having her
    here him his how into its just let like more most not now off one our out said say she should some than that the
    their them then there these they this those was were what when where which while who why will with would you your
    без был была были было вас вот все всё где для его еще ещё как какая какие каким какого какое какой какую когда кто
    меня мне нас нет она они оно под при так там тебе тебя тут уже чем что это эта этот""".split()  # noqa: SIM905
)
# Forms that no stemmer joins, each after the word that it stands for. People ask for a name, and the story says that
# somebody is called.
_FORMS = """name/called/calls/call имя/зовут/звали/имени begin/began/begun break/broke/broken bring/brought build/built
    buy/bought catch/caught child/children choose/chose/chosen come/came draw/drew/drawn drive/drove/driven
    eat/ate/eaten feel/felt fight/fought find/found fly/flew/flown get/got/gotten give/gave/given go/went/gone
    grow/grew/grown hear/heard hide/hid/hidden hold/held keep/kept know/knew/known lend/lent lose/lost make/made
    meet/met pay/paid run/ran see/saw/seen sell/sold send/sent sing/sang/sung speak/spoke/spoken spend/spent
    steal/stole/stolen swear/swore/sworn take/took/taken teach/taught tell/told think/thought wear/wore/worn win/won
    write/wrote/written"""
_SAME = {form: forms.split("/")[0] for forms in _FORMS.split() for form in forms.split("/")[1:]}
# A word's script is all that we know of its language.
_LANGUAGES = (("\u0370", "\u03ff", "greek"), ("\u0400", "\u04ff", "russian"), ("\u0600", "\u06ff", "arabic"))
_LONGEST_WORD = 40


def keywords(text: str) -> set[str]:
    return set(keywords_in_order(text))


def keywords_in_order(text: str) -> list[str]:
    """Words without their endings. Scripts with no spaces give overlapping pairs of characters."""
    found: list[str] = []
    for unspaced, word in _RUNS.findall(text.casefold()):
        if unspaced:
            pairs = (unspaced[index : index + 2] for index in range(len(unspaced) - 1))
            found += (pair for pair in pairs if not _ONLY_HIRAGANA.fullmatch(pair))
            # Many of their words are one character long.
            found += _HAN.findall(unspaced)
        elif (len(word) > 2 or word.isdecimal()) and word not in _COMMON:
            found.append(_stem(word) if len(word) <= _LONGEST_WORD else word)
    return found


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    if _LATIN_WITH_ACCENTS.fullmatch(word):
        word = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    word = _SAME.get(word, word)
    language = next((name for first, last, name in _LANGUAGES if first <= word[0] <= last), "english")
    # A new one each time, since threads may not share a stemmer.
    return str(Stemmer(language, 0).stemWord(word))
