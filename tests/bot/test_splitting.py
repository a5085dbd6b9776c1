import re

from hypothesis import given
from hypothesis import strategies as st

from bot.chat.markdown import plain
from bot.chat.splitting import split
from bot.platforms.discord.rendering import content
from personas.scene.posts import Post


def test_paragraphs_are_kept_whole():
    assert split("aaa bbb\n\nccc ddd\n\neee", 14) == ["aaa bbb", "ccc ddd\n\neee"]


def test_a_code_block_that_cannot_fit_is_closed_and_reopened():
    parts = split("```py\n" + "x = 1\n" * 9 + "```", 40)

    assert parts == ["```py\n" + "x = 1\n" * lines + "```" for lines in (5, 4)]


@given(
    st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "車" * 70, "&", "\n```\ncode\n\nmore\n```\n"]))
)
def test_parts_fit_and_lose_nothing(pieces):
    def size(text):
        return len(text.replace("&", "&amp;"))

    text = "".join(pieces)
    parts = split(text, 50, size)

    assert all(size(part) <= 50 and part.count("```") % 2 == 0 for part in parts)
    assert re.sub(r"\s", "", "".join(parts)) == re.sub(r"\s", "", text)


def test_a_style_that_spans_a_cut_is_closed_and_opened_again():
    text = '"Go." *She walks on. The **old bell rings. It rings** again.* "Well?" 2 * 3 is six.'

    assert split(text, 62) == [
        '"Go." *She walks on. The **old bell rings.***',
        '***It rings** again.* "Well?" 2 * 3 is six.',
    ]


def test_a_times_sign_is_no_style():
    assert plain("80*0.3 + A2*10 is *not* `2*3*4`") == "80*0.3 + A2*10 is not 2*3*4"
    assert content(Post("speech", "2*3 + 4*5 `6*7`")) == "2\\*3 + 4\\*5 `6*7`"
