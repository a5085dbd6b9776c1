"""How the cost of a document grows with its size: `python -m benchmarks.documents`. It needs no model.

Each format is read at one size and at ten times that, by the process that the bot uses. Linear work grows 10 times.
"""

import json
import os
import sys
import time
import tracemalloc
from collections.abc import Callable

from benchmarks.measuring import megabytes, report
from bot.documents.file_reader import _start_worker
from bot.documents.worker import Result
from personas.context.turn_prompt import turn_prompt
from personas.keywords import keywords
from personas.llm.profiles import PromptContext
from personas.log.events import DocumentAttached, Said
from personas.memory.question import to_answer
from personas.modes import replay
from tests.support import documents
from tests.support.text_readers import ADA, OPENED

_PAGES, _QUESTIONS = 200, 100
_MOST_GROWTH = 15


def _lines(pages: list[str]) -> list[str]:
    """Of three pages in four, since a table's bars would take ten times as many past a scene's limit."""
    return "\n".join(pages[: len(pages) * 3 // 4]).splitlines()


_FORMATS: dict[str, Callable[[list[str]], bytes]] = {
    ".pdf": lambda pages: documents.pdf(*pages),
    ".docx": lambda pages: documents.word(*(page.replace("\n", " ") for page in pages)),
    ".xlsx": lambda pages: documents.workbook([line.split(maxsplit=2) for line in _lines(pages)]),
    ".csv": lambda pages: "\n".join(line.replace(" ", ",", 2) for line in _lines(pages)).encode(),
    ".txt": lambda pages: "\n".join(pages).encode(),
}


def _read(suffix: str, content: bytes) -> tuple[str, float, float]:
    """The text, and the reading process's CPU seconds and peak megabytes."""
    with _start_worker(suffix) as worker:
        worker.stdin.write(content)
        worker.stdin.close()
        # It has read all, and can't end before its long output is taken.
        first = worker.stdout.read(1)
        peak = megabytes("VmHWM", worker.pid)
        result = Result(*json.loads(first + worker.stdout.read()))
        usage = os.wait4(worker.pid, 0)[2]
    assert not result.problem, result.problem
    return result.text, usage.ru_utime + usage.ru_stime, peak


def _ask(text: str, facts: list[tuple[str, str]]) -> tuple[float, float, float, int]:
    """The index's seconds and megabytes, a prompt's milliseconds, and how many prompts have their fact."""
    attached = DocumentAttached.of(ADA, "report.pdf", text).model_copy(update={"seq": 2})
    began = time.thread_time()
    scene = replay([OPENED, attached])
    _ = scene.story.documents[0].index
    indexing, found, began = time.thread_time() - began, 0, time.thread_time()
    for seq, (fact, asked) in enumerate(facts[:: len(facts) // _QUESTIONS], 3):
        scene.apply(Said(seq=seq, person=ADA, text=asked))
        step = scene.play.next_step(scene)
        about = keywords(to_answer(scene, step.seat))
        found += fact in turn_prompt(scene, step, PromptContext(16_000), about=about).cue
        scene.mark_answered(seq)
    asking = (time.thread_time() - began) / _QUESTIONS
    tracemalloc.start()
    _ = replay([OPENED, attached]).story.documents[0].index
    memory = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return indexing, memory, asking * 1000, found


def _compare(what: str, unit: str, small: float, large: float) -> float:
    report(what, f"{small:.3g} {unit} | {large:.3g} {unit} | {large / small:.1f}")
    return large / small


def main() -> None:
    sizes, growths = [documents.report_with_facts(pages) for pages in (_PAGES, 10 * _PAGES)], []
    for suffix, write in _FORMATS.items():
        texts, seconds, peaks = zip(*(_read(suffix, write(pages)) for pages, _ in sizes), strict=True)
        growths += _compare(f"Reading {suffix}", "s", *seconds), _compare("Its peak", "MB", *peaks)
        if suffix == ".pdf":
            *costs, found = zip(
                *(_ask(text, facts) for text, (_, facts) in zip(texts, sizes, strict=True)), strict=True
            )
            for (what, unit), pair in zip(
                (("Indexing", "s"), ("Held", "MB"), ("A prompt", "ms")), costs, strict=True
            ):
                growths.append(_compare(what, unit, *pair))
            report(f"Facts found, of {_QUESTIONS}", " | ".join(map(str, found)))
    sys.exit(max(growths) > _MOST_GROWTH)


if __name__ == "__main__":
    main()
