"""Says so when a cell is slow because of a student's answer to an exercise."""

import sys
import threading
import traceback
from collections import Counter
from types import CodeType

# The code of each answer that has been checked.
ANSWERS: set[CodeType] = set()
TICK = 0.5  # seconds between two looks at the running cell
PATIENCE = 10  # looks that find an answer at work, before we speak


def start() -> threading.Event:
    """Watch the running cell until the returned event is set.

    Another thread does the looking, so it also sees a call that never returns.
    """
    done = threading.Event()
    threading.Thread(target=_watch, args=(threading.get_ident(), done), daemon=True).start()
    return done


def _watch(thread: int, done: threading.Event) -> None:
    looks: Counter[CodeType] = Counter()
    while not done.wait(TICK):
        stack = traceback.walk_stack(sys._current_frames()[thread])
        for code in {frame.f_code for frame, _ in stack} & ANSWERS:
            looks[code] += 1
            if looks[code] == PATIENCE:
                print(
                    f"This cell has spent about {PATIENCE * TICK:.0f} s in your `{code.co_name}`, "
                    "and is still running. You can wait, or interrupt it and replace any Python "
                    "loops by operations on whole arrays. To use our function instead, make "
                    "`raise NotImplementedError` its first line, and run all cells.",
                    flush=True,
                )
                return
