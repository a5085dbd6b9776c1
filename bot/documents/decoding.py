"""Bytes as text, in whichever encoding they were saved."""

from personas.refusal import Refusal


def decoded(content: bytes) -> str:
    import chardet

    encoding = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(content) or 1,
        prefer_superset=True,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None:
        raise Refusal("it is not a text file")
    return content.decode(encoding, errors="replace")
