"""Python's garbage collector stops every scene while it runs, so it is given less to do."""

import gc


def calm_garbage_collector() -> None:
    """Call it once the program has started. What is in memory by then stays for good, and need not be searched."""
    gc.freeze()
    gc.set_threshold(10_000, 5, 50)
