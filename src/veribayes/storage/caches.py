"""Where compiled code and font lists are kept, also when the home folder is read-only."""

import os
import tempfile
from functools import cache
from pathlib import Path


@cache
def prepare_caches() -> Path:
    """Call before importing numba, PyTensor or matplotlib, which read these settings once.

    Returns the cache's folder. Settings that the user has made are kept.
    """
    home = Path.home()
    homeless = not (home.is_dir() and os.access(home, os.W_OK))
    if chosen := os.environ.get("VERIBAYES_CACHE"):
        root = Path(chosen)
    elif homeless or "SLURM_JOB_ID" in os.environ:
        # Each node compiles for its own processor, and locks are unreliable on shared disks.
        root = _private_temporary_folder()
    else:
        root = home / ".cache" / "veribayes"
    root.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("NUMBA_CACHE_DIR", str(root / "numba"))
    if homeless:
        os.environ.setdefault("MPLCONFIGDIR", str(root / "matplotlib"))
        os.environ.setdefault("XDG_CACHE_HOME", str(root))
    if root != home / ".cache" / "veribayes":
        flags = os.environ.get("PYTENSOR_FLAGS", "")  # of two equal flags, the later one wins
        os.environ["PYTENSOR_FLAGS"] = f'base_compiledir="{root / "pytensor"}",{flags}'.rstrip(",")
    return root


def _private_temporary_folder() -> Path:
    """Cached code is executed, so a folder that someone else could have filled is not used."""
    folder = Path(tempfile.gettempdir()) / f"veribayes-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid == os.getuid() and not status.st_mode & 0o077:
        return folder
    return Path(tempfile.mkdtemp(prefix="veribayes-"))
