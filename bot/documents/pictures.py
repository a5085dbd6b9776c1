"""Scaling a picture down to what a model can use."""

import io
import math

from PIL import Image, ImageOps

from bot.documents.limits import MOST_PIXELS
from personas.refusal import Refusal

# Providers scale a larger one down themselves, or charge more than `PICTURE_TOKENS` for it.
_KEPT_PIXELS, _LONGEST_SIDE = 1_150_000, 1568


def as_small_jpeg(content: bytes) -> bytes:
    """Its first frame, upright, on white, and without the camera's notes such as where it was taken."""
    Image.MAX_IMAGE_PIXELS = None
    with Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP")) as picture:
        if (pixels := picture.width * picture.height) > MOST_PIXELS:
            raise Refusal(f"it has more than {MOST_PIXELS // 1_000_000} million pixels")
        side = min(int(max(picture.size) * math.sqrt(_KEPT_PIXELS / pixels)), _LONGEST_SIDE)
        picture.draft(None, (side, side))
        small = ImageOps.exif_transpose(picture).convert("RGBA")
    small.thumbnail((side, side))
    flat = Image.new("RGB", small.size, "white")
    flat.paste(small, mask=small)
    flat.save(saved := io.BytesIO(), "JPEG", quality=80)
    return saved.getvalue()
