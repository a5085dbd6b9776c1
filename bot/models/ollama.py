"""Asking Ollama for a model's window, which depends on the machine and which its OpenAI address never tells."""

from yarl import URL

from bot.models.hosted import HostedBackend


async def window_of(backend: HostedBackend, model: str) -> int | None:
    """None if it doesn't say. Only a loaded model has a window, and a call with no prompt loads one."""
    root = URL(backend.provider.base_url).with_user(None).parent / "api"
    if (running := await backend.ask(str(root / "ps"))) is None:
        return None
    if (window := _window_in(running, model)) is None:
        await backend.ask(str(root / "generate"), {"model": model, "stream": False})
        window = _window_in(await backend.ask(str(root / "ps")), model)
    return window


def _window_in(running: object, model: str) -> int | None:
    for each in (running.get("models") or ()) if isinstance(running, dict) else ():
        match each:
            case {"name": str(name), "context_length": int(window)} if name in (model, f"{model}:latest"):
                return window or None
    return None
