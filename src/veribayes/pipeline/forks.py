"""Let the jobs on this machine share one import of the libraries.

A small job spends most of its time on imports. So a run starts `fork_server`, which does them once
and forks a process for each job. The command that Snakemake starts only waits for that process.
Where there is no server, as on a cluster's node, the command does the job itself.

Every job imports this module, so it imports little.
"""

import json
import os
import socket
import sys
from contextlib import suppress

from veribayes.pipeline.jobs import SERVER_VARIABLE


def run_in_fork(arguments: list[str]) -> int | None:
    """The job's exit status, or None if no server took it."""
    if SERVER_VARIABLE not in os.environ:
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[SERVER_VARIABLE])
            socket.send_fds(connection, [b"log"], [sys.stderr.fileno()])
            request = {"arguments": arguments, "folder": os.getcwd(), "variables": dict(os.environ)}  # noqa: PTH109
            connection.sendall(json.dumps(request).encode() + b"\n")
            if not connection.recv(1):  # a fork says that it has begun
                return None
        except OSError:
            return None
        with suppress(ConnectionError, KeyboardInterrupt):
            if status := connection.recv(1):
                return status[0]
    return 1  # it was stopped
