"""Ctrl-C that works inside a kernel too."""

import os
import signal
import socket
import sys
import threading
import time

INTERRUPTED = 130
_SECONDS_OF_GRACE = 1.5
_SHOW_CURSOR = "\x1b[?25h"


def leave_promptly_on_interrupt() -> None:
    """Python raises KeyboardInterrupt only between its own steps, and a kernel is one step.

    If the command has not ended soon after the signal, a thread ends the process. That is safe,
    because every output is written aside and renamed.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())

    def watch() -> None:
        while reader.recv(1) != bytes([signal.SIGINT]):
            pass
        time.sleep(_SECONDS_OF_GRACE)
        os.write(2, f"{_SHOW_CURSOR * sys.stderr.isatty()}\n".encode())
        os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
