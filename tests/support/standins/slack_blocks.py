"""Block Kit's limits, and how a message made of blocks looks to a reader."""

import json
import re


def check_blocks(blocks):
    """What is wrong with them, if anything."""
    for block in blocks:
        if block["type"] == "header" and not (
            block["text"]["type"] == "plain_text" and 0 < len(block["text"]["text"]) <= 150
        ):
            return "a header is not 1 to 150 characters of plain text"
        if block["type"] == "actions":
            ids = [element["action_id"] for element in block["elements"]]
            buttons = [element for element in block["elements"] if element["type"] == "button"]
            if len(set(ids)) != len(ids) or len(ids) > 25:
                return "an actions block has repeated ids or too many elements"
            if any(len(button["text"]["text"]) > 75 or len(button["value"]) > 2000 for button in buttons):
                return "a button is too long"
    if any(element["type"] == "text" and not element["text"] for element in elements(blocks)):
        return "a text element is empty"
    if len(json.dumps(blocks, ensure_ascii=False)) > 13_000 and any(b["type"] == "header" for b in blocks):
        return "a panel's blocks are too long together"
    return "too many blocks" if len(blocks) > 50 else None


def check_view(view):
    if len(view["title"]["text"]) > 24 or len(view["private_metadata"]) > 3000:
        return "a view's title or metadata is too long"
    for element in (block["element"] for block in view["blocks"] if block["type"] == "input"):
        if element.get("max_length", 0) > 3000 or any(
            len(o["text"]["text"]) > 75 for o in element.get("options", ())
        ):
            return "an input is too long"
    return check_blocks(view["blocks"])


def elements(blocks):
    rich = (block for block in blocks or () if block["type"] == "rich_text")
    return [element for block in rich for section in block["elements"] for element in section["elements"]]


def shown(message):
    return "\n".join(_shown(block) for block in message["blocks"] if block["type"] != "actions")


def _shown(block):
    if block["type"] == "header":
        return block["text"]["text"]
    return "".join(element.get("text") or f"<@{element['user_id']}>" for element in elements([block]))


def notified(message):
    """The ids of the users, and the names of the groups, that a message notifies."""
    in_blocks = [
        e.get("user_id", "everybody")
        for e in elements(message["blocks"])
        if e["type"] not in ("text", "link")
    ]
    return list(dict.fromkeys([*in_blocks, *re.findall(r"<[@!](\w+)", message["text"])]))
