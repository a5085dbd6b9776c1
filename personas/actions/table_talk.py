"""Table talk: a message that the cast doesn't hear."""


def is_table_talk(text: str) -> bool:
    return text.startswith("//") or (text.startswith("((") and text.endswith("))"))
