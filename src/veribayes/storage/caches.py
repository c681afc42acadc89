"""Where compiled code and font lists are kept, also when the home folder is read-only."""

import os
import tempfile
from functools import cache
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("VERIBAYES_CACHE"):
        folder = Path(chosen).absolute()
    elif homeless() or "SLURM_JOB_ID" in os.environ:
        # Each node compiles for its own processor, and locks are unreliable on shared disks.
        folder = _private_temporary_folder()
    else:
        folder = Path.home() / ".cache" / "veribayes"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def pytensor_folder() -> Path:
    return cache_folder() / "pytensor"


def cache_settings() -> dict[str, str]:
    """Environment variables that send other libraries' caches here, for a process of our own.

    Settings that the user has made are kept.
    """
    folder = cache_folder()
    settings = {"NUMBA_CACHE_DIR": str(folder / "numba")}
    if homeless():
        settings |= {"MPLCONFIGDIR": str(folder / "matplotlib"), "XDG_CACHE_HOME": str(folder)}
    settings = {name: os.environ.get(name, value) for name, value in settings.items()}
    # Of two equal flags, the later one wins.
    flags = [f'base_compiledir="{pytensor_folder()}"', os.environ.get("PYTENSOR_FLAGS", "")]
    return settings | {
        "VERIBAYES_CACHE": str(folder),
        "PYTENSOR_FLAGS": ",".join(flags).rstrip(","),
    }


def homeless() -> bool:
    return not (Path.home().is_dir() and os.access(Path.home(), os.W_OK))


@cache
def _private_temporary_folder() -> Path:
    """Cached code is executed, so a folder that someone else could have filled is not used."""
    folder = Path(tempfile.gettempdir()) / f"veribayes-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid == os.getuid() and not status.st_mode & 0o077:
        return folder
    return Path(tempfile.mkdtemp(prefix="veribayes-"))
