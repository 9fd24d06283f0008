"""The worker's end of a pool: `python -m tlanna.sweep.worker SOCKET [CORE]`."""

import gc
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from tlanna.sweep.edits import refuse_edited_code

# Terminals and SLURM signal every process of a job. The parent decides, and workers follow it.
PARENTS_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR2)
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # importing JAX and tracing make millions, and little garbage

_parent: Connection | None = None


def report_progress(fraction: float) -> None:
    """Say how much of the current call is done, from 0 to 1. Outside a worker, nobody listens."""
    if _parent is not None:
        _parent.send(("progress", float(fraction)))


def serve(socket: int, core: int | None = None) -> None:
    global _parent
    for number in PARENTS_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    if core is not None and hasattr(os, "sched_setaffinity"):
        with suppress(OSError):  # some containers report cores that they do not grant
            os.sched_setaffinity(0, {core})
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    refuse_edited_code()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Imported only now: NumPy and JAX size their thread pools by the affinity that they find.
    from tlanna.core import plugins
    from tlanna.sweep.status import Failure

    _parent = Connection(socket)
    while True:
        request = _parent.recv_bytes()
        try:
            function, arguments = pickle.loads(request)
            reply = pickle.dumps(("value", plugins.load(function)(*arguments)))
        except Exception as error:
            reply = pickle.dumps(("failure", Failure.of(error)))
        sys.stdout.flush()
        _parent.send_bytes(reply)


def _exit_with_parent() -> None:
    os.read(0, 1)  # only the parent holds the other end, and it never writes
    os._exit(1)


if __name__ == "__main__":
    from tlanna.sweep import worker  # the copy that tasks import, rather than __main__

    try:
        worker.serve(*map(int, sys.argv[1:]))
    except (EOFError, ConnectionError):
        os._exit(1)
