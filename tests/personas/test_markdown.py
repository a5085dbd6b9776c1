import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from personas.markdown import inert, quoted

VIEWERS = MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table")
PIECES = [
    *(
        "<b>",
        "<!--",
        "<http://a.b>",
        "![a](http://a.b/c)",
        "[a](http://a.b)",
        "[a](file:x)",
        "[a]: http://a.b",
        "![a]",
    ),
    *(
        "`",
        "``",
        "```",
        "~~~",
        "\\",
        "!",
        "[",
        "]",
        "(",
        ")",
        "|",
        "-|-",
        "\n",
        "\n",
        "\n\n",
        "    ",
        "\t",
        "- ",
        "> ",
        "a",
    ),
]


def tokens_in(markdown, viewer):
    blocks = viewer.parse(markdown)
    return [*blocks, *(token for block in blocks for token in block.children or ())]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_brings_html_a_picture_or_a_link_off_the_web(text):
    for viewer in VIEWERS:
        for token in (*tokens_in(inert(text), viewer), *tokens_in(quoted(text), viewer)):
            assert token.type not in ("html_block", "html_inline", "image")
            assert token.attrs.get("href", "http://").startswith("http://")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("`a < b` and ``c ` <d>``", "<code>a &lt; b</code> and <code>c ` &lt;d&gt;</code>"),
        ("```c\nif (a[0] < b) {}\n```", "if (a[0] &lt; b) {}"),
        ("Run:\n\n    cat <file", "<code>cat &lt;file"),
        (
            "1 < 2, **so** [this](https://a.b/c)",
            '1 &lt; 2, <strong>so</strong> <a href="https://a.b/c">this</a>',
        ),
        ("![cat](https://a.b/c.png)", "![cat](https://a.b/c.png)"),
    ],
)
def test_it_reads_as_it_was_typed(text, shown):
    assert shown in VIEWERS[0].render(quoted(text))
