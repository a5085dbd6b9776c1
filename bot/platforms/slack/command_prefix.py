"""What makes a message on Slack a command: a leading "!", or a leading mention of the bot."""

PREFIX, MENTION = "!", "@Greenroom "


def after_prefix(text: str) -> str | None:
    return text.removeprefix(PREFIX) if text.startswith(PREFIX) else None


def after_mention(rest: str) -> str:
    """People put a colon, a comma or a prefix between the mention and the command."""
    return rest.lstrip(f" :,{PREFIX}/\xa0")
