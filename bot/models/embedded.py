"""A small model that runs in this process, so that Greenroom can be tried with no key."""

import asyncio
import json
import logging
import os
import random
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bot.models.protocol import Completion, ModelError, Overflow, Usage, text_messages
from bot.models.request import Request
from bot.network import diagnosis
from personas.refusal import Refusal

if TYPE_CHECKING:
    from mistralrs import Runner

log = logging.getLogger(__name__)

UNAVAILABLE = (
    "The embedded model doesn't run on this machine: set a key such as OPENAI_API_KEY, or use Ollama."
)


class EmbeddedBackend:
    """A backend that runs text-only models in this process, through mistral.rs."""

    def __init__(self, models: Iterable[str]) -> None:
        """Download and load the models. Loading holds the GIL, so do this before connecting to anything."""
        self._runners = {model: _load(model) for model in models}
        # One at a time: a Runner fails on two requests at once, and on a batch of equally long prompts.
        self._threads = ThreadPoolExecutor(1, "embedded-model")

    async def load(self) -> None:
        """It was loaded at once, since loading stops the event loop."""

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)

    async def stream(self, request: Request, into: Completion) -> None:
        loop, unwanted = asyncio.get_running_loop(), threading.Event()

        def take(chunk: Any) -> None:
            if unwanted.is_set():
                return
            choice = chunk.choices[0]
            into.add(choice.delta.content or "")
            if choice.finish_reason in ("stop", "length"):
                into.finish = choice.finish_reason
            if chunk.usage:
                into.usage = Usage(chunk.usage.prompt_tokens, chunk.usage.completion_tokens)

        def pass_on(chunk: Any) -> None:
            loop.call_soon_threadsafe(take, chunk)

        try:
            await loop.run_in_executor(self._threads, self._generate, request, pass_on, unwanted)
        except (ValueError, RuntimeError) as error:
            if "sequence length" in str(error):
                raise Overflow("The prompt is too long for the embedded model.", str(error)) from None
            raise ModelError("The embedded model failed; the operator's log says why.", str(error)) from None
        finally:
            unwanted.set()

    def _generate(
        self,
        request: Request,
        pass_on: Callable[[Any], None],
        unwanted: threading.Event,
    ) -> None:
        from mistralrs import ChatCompletionRequest

        prompt, schema = request.prompt, request.schema
        call = ChatCompletionRequest(
            model="default",
            messages=text_messages(prompt),
            max_tokens=request.cap,
            # The sampler always starts from the same seed, so a fixed temperature would replay one scene.
            temperature=random.uniform(0.6, 0.8) if prompt.temperature is None else prompt.temperature,
            top_p=0.9,
            # Small models loop without this, and turn florid under the stronger penalties.
            dry_multiplier=None if schema else 0.8,
            grammar_type="json_schema" if schema else None,
            grammar=json.dumps({**schema, "x-guidance": {"whitespace_pattern": " ?"}}) if schema else None,
            enable_thinking=False,
            stream=True,
        )
        chunks: Any = self._runners[request.model].send_chat_completion_request(call)
        # Dropping the iterator stops the generation.
        for chunk in chunks:
            if unwanted.is_set():
                return
            pass_on(chunk)


def _load(model: str) -> "Runner":
    # Otherwise mistralrs writes its log over the terminal's screen.
    os.environ.setdefault("RUST_LOG", "off")
    try:
        from mistralrs import Runner, Which
    except ImportError:
        raise Refusal(UNAVAILABLE) from None
    folder = model if Path(model).is_dir() else _download(model)
    log.info("Loading %s…", model)
    try:
        which: Any = Which.Plain(model_id=folder)
        return Runner(which, in_situ_quant="Q8_0", token_source="none", max_seqs=1)
    except (ValueError, RuntimeError) as error:
        raise Refusal(f"I can't load the model {model}: {str(error).splitlines()[0].rstrip('.')}.") from None


def _download(model: str) -> str:
    # Its HTTP client honours the proxy settings, and uses truststore on macOS and Windows.
    from huggingface_hub import snapshot_download

    try:
        # Repositories often hold the same weights again in other formats, in folders.
        patterns = ["*.json", "*.txt", "*.jinja", "*.safetensors"]
        return snapshot_download(model, allow_patterns=patterns, ignore_patterns=["*/*"])
    except Exception as error:  # Its failures share no base class.
        advice = diagnosis(error) or "check its name in GREENROOM_MODELS, and the network"
        raise Refusal(
            f"I can't download {model} from huggingface.co ({type(error).__name__}): {advice}."
        ) from None
