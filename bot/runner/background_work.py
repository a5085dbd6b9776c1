"""When a model may be called for work that no turn waits for."""

from weakref import WeakKeyDictionary

from bot.scenes.live import LiveScene

_EVENTS_BEFORE_ANOTHER_TRY = 10


def may_spend(live: LiveScene) -> bool:
    return live.scene.status.activity == "playing" and not live.outbox.blocked


class PutOff:
    """The scenes in which a chore has failed, until they have moved on a little."""

    def __init__(self) -> None:
        self._next_try: WeakKeyDictionary[LiveScene, int] = WeakKeyDictionary()

    def __contains__(self, live: LiveScene) -> bool:
        return live.scene.head < self._next_try.get(live, 0)

    def add(self, live: LiveScene) -> None:
        self._next_try[live] = live.scene.head + _EVENTS_BEFORE_ANOTHER_TRY
