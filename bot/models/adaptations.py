"""Reading which part of a request a server has refused, so that the next one can do without it."""

import re

from bot.models.request import THINKING_TOKENS, Adaptations, Request

CANNOT_SEE = re.compile(
    r"(not|n't|only|no endpoints found that) support.{0,30}\b(images?|vision)\b|not a multi.?modal|mmproj"
    r"|\b(image.(url|inputs?)|images|vision)\b.{0,30}(not|only) supported"
    r"|unknown variant .image|missing data required for image",
    re.IGNORECASE,
)
# A part of a request, and the words with which servers refuse it. The first that the request has is dropped.
_REFUSALS = {
    part: re.compile(words, re.IGNORECASE)
    for part, words in {
        "pictures": CANNOT_SEE.pattern,
        "schema_bounds": r"\b(minimum|maximum|m(in|ax)_?(items|length))\b(?! context)",
        "json_schema": r"schema|response.format|structured output|grammar",
        "json_object": r"json.object|json mode|response.format",
        "stream_options": r"stream.options|include.usage",
        "temperature": r"temperature",
        "max_tokens": r"max_tokens",
        "max_completion_tokens": r"max_completion_tokens",
        "cache_markers": r"prompt.cache|cache.control",
        **{f"thinking_{level}": r"reasoning|think|effort" for level in THINKING_TOKENS},
        "system_role": r"\bsystem\b|roles must alternate|developer instruction|only user and assistant",
    }.items()
}
_CAP_TOO_HIGH = re.compile(
    r"max.{0,20}tokens.{0,160}?(at most|less than|<=|range|between|exceed|too (large|high|big)|limit|\d >)",
    re.IGNORECASE,
)
_LOWEST_CAP = 256
_JSON_MODES = frozenset({"json_schema", "json_object"})


def for_refusal(request: Request, complaint: str) -> Adaptations | None:
    """None if the complaint names nothing that the request has."""
    if _CAP_TOO_HIGH.search(complaint):
        # Not the status, nor the cap that was sent.
        limits = (
            number for number in map(int, re.findall(r"\b\d{3,6}\b", complaint)) if 500 < number < request.cap
        )
        return (
            Adaptations(highest_cap=limit) if (limit := max(limits, default=0)) else with_lower_cap(request)
        )
    named = (part for part, words in _REFUSALS.items() if part in request.parts and words.search(complaint))
    return Adaptations(frozenset({part})) if (part := next(named, None)) else None


def without_schema(request: Request) -> Adaptations | None:
    """For a server that doesn't say what it dislikes, since a schema is by far the likeliest."""
    return Adaptations(_JSON_MODES) if request.parts & _JSON_MODES else None


def with_lower_cap(request: Request) -> Adaptations | None:
    return Adaptations(highest_cap=request.cap // 2) if request.cap // 2 >= _LOWEST_CAP else None


def with_more_thinking(request: Request) -> Adaptations | None:
    if request.cap < request.thinking_tokens:
        return None  # The server's own limit on the cap is what holds it back.
    more = (
        tokens
        for tokens in (THINKING_TOKENS["low"], THINKING_TOKENS["high"])
        if tokens > request.thinking_tokens
    )
    return Adaptations(thinking_tokens=tokens) if (tokens := next(more, None)) else None
