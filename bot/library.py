"""The personas that can be cast by name: ours, then the operator's."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from personas.persona import Persona, read_persona
from personas.refusal import Refusal
from personas.text import folded

LARGEST_FILE = 1_000_000


def load_library(
    folder: Path | None, check_model: Callable[[str | None], object]
) -> tuple[dict[str, Persona], list[str]]:
    """Personas by folded name, and a sentence on each of the operator's files that had to be skipped."""
    personas = [read_persona(file.read_bytes()) for file in files("personas").joinpath("library").iterdir()]
    skipped = []
    for path in _persona_files(folder) if folder else ():
        try:
            persona = _read(path)
            check_model(persona.model)
            personas.append(persona)
        except Refusal as refusal:
            skipped.append(f"Skipped the persona file {path}: {str(refusal).rstrip('.')}.")
    return dict(sorted({folded(persona.name): persona for persona in personas}.items())), skipped


def _persona_files(folder: Path) -> list[Path]:
    try:
        paths = sorted(folder.expanduser().iterdir())
    except OSError as error:
        raise Refusal(f"I can't read the GREENROOM_PERSONAS folder {folder}: {error.strerror}.") from None
    return [path for path in paths if path.suffix.lower() == ".toml" and not path.name.startswith(".")]


def _read(path: Path) -> Persona:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise Refusal("it is larger than 1 MB")
        return read_persona(path.read_bytes())
    except OSError as error:
        raise Refusal(f"I can't read it ({error.strerror})") from None
