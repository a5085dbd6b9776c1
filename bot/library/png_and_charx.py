"""Getting a card's JSON out of a PNG or a CHARX archive, and putting it back."""

import base64
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING

from bot.documents.limits import LARGEST_FILE
from bot.library.json_and_toml import Fields, as_fields, as_text, json_bytes, json_object, text_of
from personas.refusal import Refusal

if TYPE_CHECKING:
    from PIL.Image import Image

_PNG, _ZIP = b"\x89PNG", b"PK"
_OTHER_PICTURES = (b"\xff\xd8", b"RIFF", b"GIF8")
_CARD = "card.json"
# The first of these that a picture has wins.
_CHUNKS = ("ccv3", "chara")
_EMBEDDED = "embeded://"
_MOST_PIXELS = 25_000_000
_MOST_MEMBERS = 10_000
_PORTRAIT = (512, 768)
_NO_CARD = (
    "it is a picture with no character card in it. Use the original PNG: converting one strips its card"
)


def is_container(content: bytes) -> bool:
    return content.startswith((_PNG, _ZIP, *_OTHER_PICTURES))


def unpack(container: bytes) -> Fields:
    if not container.startswith(_PNG):
        if not container.startswith(_ZIP) and not zipfile.is_zipfile(BytesIO(container)):
            raise Refusal(_NO_CARD)
        with _archive(container) as archive:
            if _CARD not in archive.namelist():
                raise Refusal(f"it is an archive with no {_CARD} at its top")
            return json_object(text_of(_member(archive, _CARD)))
    with _picture(container) as picture:
        chunks = {keyword.lower(): text for keyword, text in _texts(picture).items()}
        if not (encoded := next(filter(None, map(chunks.get, _CHUNKS)), None)):
            raise Refusal(_NO_CARD)
        # Some writers leave the padding off, and more than is needed does no harm.
        return json_object(text_of(base64.b64decode(f"{encoded}==")))


def repack(container: bytes, document: Fields) -> tuple[str, bytes]:
    """A file's extension and content: the same container, with this card in it."""
    from PIL.PngImagePlugin import PngInfo

    packed, card = BytesIO(), json_bytes(document)
    if not container.startswith(_PNG):
        with _archive(container) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
            for name in dict.fromkeys(old.namelist()):
                new.writestr(name, card if name == _CARD else _member(old, name))
        return "charx", packed.getvalue()
    with _picture(container) as picture:
        kept = {keyword: text for keyword, text in _texts(picture).items() if keyword.lower() not in _CHUNKS}
        own = _CHUNKS if document.get("spec") == "chara_card_v3" else _CHUNKS[1:]
        chunks = PngInfo()
        for keyword, text in (kept | dict.fromkeys(own, base64.b64encode(card).decode())).items():
            chunks.add_text(keyword, text)
        picture.save(packed, "PNG", pnginfo=chunks, save_all=True)
    return "png", packed.getvalue()


def portrait(container: bytes, assets: object) -> bytes | None:
    """A small PNG of the card's own picture. One that it only links to is never fetched."""
    content = container
    if not container.startswith(_PNG):
        listed = map(as_fields, assets if isinstance(assets, list) else ())
        icons = sorted(
            (asset for asset in listed if asset.get("type") == "icon"),
            key=lambda icon: icon.get("name") != "main",
        )
        with _archive(container) as archive:
            if (
                not icons
                or (path := as_text(icons[0].get("uri")).removeprefix(_EMBEDDED)) not in archive.namelist()
            ):
                return None
            content = _member(archive, path)
    with _picture(content) as picture:
        picture.thumbnail(_PORTRAIT)
        # Pixels alone, with no card.
        picture.convert("RGBA").save(small := BytesIO(), "PNG", compress_level=1)
    return small.getvalue()


@contextmanager
def _picture(content: bytes) -> Iterator["Image"]:
    # Most runs never open a picture, and are spared Pillow's memory.
    from PIL import Image, PngImagePlugin

    # Its own limit, 1 MB, is less than a card with a large lorebook.
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = LARGEST_FILE
    too_large = Refusal(f"its picture has more than {_MOST_PIXELS // 1_000_000} million pixels")
    try:
        with Image.open(BytesIO(content), formats=("PNG", "JPEG", "WEBP", "GIF")) as picture:
            if picture.width * picture.height * getattr(picture, "n_frames", 1) > _MOST_PIXELS:
                raise too_large
            yield picture
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise Refusal("its picture is damaged, or holds a card that is damaged or over 20 MB") from None


def _texts(picture: "Image") -> dict[str, str]:
    return dict(getattr(picture, "text", {}))


@contextmanager
def _archive(content: bytes) -> Iterator[zipfile.ZipFile]:
    # Counted by their headers' signature, since listing a million takes hundreds of megabytes.
    if content.count(b"PK\x01\x02") > _MOST_MEMBERS:
        raise Refusal(f"its archive has more than {_MOST_MEMBERS:,} files")
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > LARGEST_FILE:
                raise Refusal("its contents are larger than 20 MB")
            # The other methods unpack without a bound.
            if any(
                member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members
            ):
                raise Refusal("its archive uses a compression other than Deflate")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        raise Refusal("its archive is damaged or encrypted") from None


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        # With a size, a member that lies about its own is never unpacked whole.
        return member.read(LARGEST_FILE)
