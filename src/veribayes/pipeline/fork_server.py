"""The process from which `forks` has each job forked. It does no job itself."""

import json
import os
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import Any, NoReturn

from veribayes.pipeline import job

_NUMBA = "veribayes.storage.machine_code"
_SAMPLER = ["veribayes.sampling.nuts", "veribayes.sampling.nutpie_engine", "arro3.core", _NUMBA]
_DRAWS = ["xarray", "h5netcdf.legacyapi", "h5py"]
_CHECK = "veribayes.checks.verdict"
_PARQUET = ["pyarrow.parquet", "pyarrow.pandas_compat", "pandas.core.arrays.arrow.extension_types"]
_FORMATS = ["matplotlib.backends.backend_pdf", "PIL.PngImagePlugin", "PIL.JpegImagePlugin"]
_IMPORTED_LATE = {
    "fetch": _PARQUET,
    "simulate": _PARQUET,
    "fit": [*_SAMPLER, *_DRAWS],
    "check": [*_DRAWS, _CHECK],
    "members": [*_SAMPLER, "xarray", _CHECK],
    "replicates": _SAMPLER,
    "figures": _FORMATS,
}
"""What a stage imports only once it runs. Leaving a module out costs nothing but time."""


def serve(listener: socket.socket, stages: list[str]) -> None:
    """Until standard input closes. While no job asks, it imports ahead for the `stages`."""
    job.configure_libraries()
    ahead = [module for stage in stages for module in _modules(stage)]
    while True:
        ready, _, _ = select.select([sys.stdin, listener], [], [], 0 if ahead else None)
        if sys.stdin in ready:
            return
        if ready:
            with suppress(OSError, ValueError):  # the command has gone, or does the job itself
                _fork_job(listener)
        else:
            _import(ahead.pop(0))
        _reap()


def _fork_job(listener: socket.socket) -> None:
    with listener.accept()[0] as connection:
        _, (log,), _, _ = socket.recv_fds(connection, len(b"log"), 1)
        with os.fdopen(log, "wb"), connection.makefile("rb") as lines:
            request = json.loads(lines.readline())
            for module in _modules(request["arguments"][0]):
                _import(module)
            if os.fork() == 0:
                listener.close()
                _run_job(connection, log, **request)


def _run_job(
    connection: socket.socket, log: int, arguments: list[str], folder: str, variables: Any
) -> NoReturn:
    def end_with_the_command() -> None:
        with suppress(OSError):
            connection.recv(1)
        os._exit(1)

    try:
        connection.sendall(b"!")
        threading.Thread(target=end_with_the_command, daemon=True).start()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.dup2(log, sys.stdout.fileno())
        os.dup2(log, sys.stderr.fileno())
        os.chdir(folder)
        os.environ.update(variables)
        status = job.run(*arguments)
        sys.stdout.flush()
        connection.sendall(bytes([status]))
    finally:
        os._exit(0)  # a fork must never return to the server's loop


def _modules(stage: str) -> list[str]:
    return [f"veribayes.pipeline.stages.{stage}", *_IMPORTED_LATE.get(stage, [])]


@cache
def _import(module: str) -> None:
    with suppress(Exception):  # the job that needs it meets the same error, and logs it
        loaded = job.load(module)
        if module == _NUMBA:
            loaded.prepare_loading()


def _reap() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _stop(*_: Any) -> NoReturn:
    _reap()
    os._exit(0)  # taking the libraries apart would only keep the run waiting


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, _stop)
    try:
        serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
    finally:
        _stop()
