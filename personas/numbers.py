"""Numbers that people spell out."""

import re

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL)},
    **{word: 10 * value for value, word in enumerate(_TENS, 2)},
    **{
        f"{tens}{gap}{unit}": 10 * high + low
        for high, tens in enumerate(_TENS, 2)
        for low, unit in enumerate(_SMALL[1:10], 1)
        for gap in " -"
    },
    "a pair of": 2,
    "a couple of": 2,
    "a couple": 2,
    "half a dozen": 6,
}
_TIMES = {"dozen": 12, "hundred": 100, "thousand": 1000}
_COUNT, _GROUP = "|".join(sorted(_VALUES, key=len, reverse=True)), "|".join(_TIMES)
_LEADING = re.compile(rf"(?:(?:a|{_COUNT}) (?:{_GROUP})|{_COUNT})(?![\w-])", re.IGNORECASE | re.ASCII)


def with_leading_digits(text: str) -> str:
    """From "two potions", "2 potions". Later words stay, since they may be part of a name."""
    if not (found := _LEADING.match(text)):
        return text
    words = found[0].lower()
    count, _, last = words.rpartition(" ")
    value = _VALUES[words] if words in _VALUES else _VALUES.get(count, 1) * _TIMES[last]
    return f"{value}{text[found.end() :]}"
