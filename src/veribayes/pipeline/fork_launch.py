"""Start and stop a run's `fork_server`."""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from veribayes.pipeline.jobs import SERVER_VARIABLE

_servers: list[subprocess.Popen[bytes]] = []


def start(stages: Iterable[str]) -> None:
    """Unless one is running. `stages` are those that are expected, the earliest first."""
    if _servers or sys.platform != "linux":  # macOS's own libraries do not survive a fork
        return
    # Without a server, say if the temporary folder can hold no socket, jobs only take longer.
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        private = tempfile.mkdtemp(prefix="veribayes-")  # nobody else may hand it a job
        atexit.register(shutil.rmtree, private, ignore_errors=True)
        address = str(Path(private, "jobs"))
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        command = [sys.executable, "-P", "-m", "veribayes.pipeline.fork_server"]
        server = subprocess.Popen(
            [*command, str(listener.fileno()), *dict.fromkeys(stages)],
            stdin=subprocess.PIPE,  # it closes however this process ends
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
        _servers.append(server)
        atexit.register(stop)
        os.environ[SERVER_VARIABLE] = address


def stop() -> None:
    """A later run in this process gets a new server, and with it any new code."""
    os.environ.pop(SERVER_VARIABLE, None)
    while _servers:
        with _servers.pop() as server:
            server.terminate()
