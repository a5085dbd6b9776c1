"""A card and a lorebook, in each form that people bring them in."""

import base64
import json
import zipfile
from io import BytesIO

from PIL import Image
from PIL.PngImagePlugin import PngInfo

DATA = {
    "name": "Zoë",
    "description": "{{char}} keeps the ferry, and distrusts {{user}}.{{// never shown}}",
    "personality": "dry",
    "scenario": "",
    "first_mes": "*<BOT> coils a rope.* Crossing, are we?",
    "mes_example": "<START>\n{{user}}: How deep is it?\n{{char}}: Deep enough.",
    "creator_notes": "Made for my sister.",
    "system_prompt": "{{original}} Speak in riddles.",
    "extensions": {"talkativeness": "0.8", "other_app": {"mood": [1, None]}},
    "character_book": {"entries": [{"keys": ["toll"], "content": "The toll is one true memory."}]},
    "assets": [{"type": "icon", "name": "main", "uri": "embeded://assets/icon/main.png", "ext": "png"}],
    "from_the_future": True,
}
CARD = {"spec": "chara_card_v3", "spec_version": "3.0", "data": DATA}
WORLD_INFO = {
    "entries": {
        "0": {
            "uid": 0,
            "key": ["wood"],
            "keysecondary": [],
            "content": "The wood eats lanterns.",
            "order": 5,
        },
        "1": {"uid": 1, "key": ["ferry"], "content": "Switched off.", "disable": True, "sticky": 2},
        "2": {"uid": 2, "key": ["heron"], "content": "The heron is a spy.", "sticky": 2},
    }
}


def as_json(document):
    return json.dumps(document, ensure_ascii=False, indent=1).encode()


def as_png(chunk="tEXt", size=(8, 8), **documents):
    chunks = PngInfo()
    for keyword, document in documents.items():
        encoded = base64.b64encode(as_json(document)).decode()
        (chunks.add_itxt if chunk == "iTXt" else chunks.add_text)(keyword, encoded, zip=chunk != "tEXt")
    Image.new("1", size).save(picture := BytesIO(), "PNG", pnginfo=chunks)
    return picture.getvalue()


def as_zip(members):
    with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


CONTAINERS = {
    "json": as_json(CARD),
    "json-from-windows": b"\xef\xbb\xbf" + as_json(CARD).replace(b"\n", b"\r\n"),
    "version-1": as_json(DATA),
    "tEXt": as_png(Chara=CARD),
    "zTXt": as_png("zTXt", ccv3=CARD),
    "iTXt": as_png("iTXt", ccv3=CARD),
    "both-chunks": as_png(chara={"name": "Old", "description": "Stale."}, ccv3=CARD),
    "charx": as_zip({"card.json": as_json(CARD), "assets/icon/main.png": as_png(), "song.mp3": b"la"}),
}
