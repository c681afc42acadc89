"""Where compiled code and font lists are kept, also when the home folder is read-only."""

import os
import tempfile
from pathlib import Path


def prepare_caches() -> None:
    """Call before importing PyTensor, numba or matplotlib, which read these settings once.

    Settings that the user has made are kept.
    """
    chosen = os.environ.get("VERIBAYES_CACHE")
    if chosen:
        root = Path(chosen)
    elif "SLURM_JOB_ID" in os.environ or not _writable(Path.home()):
        # Each node compiles for its own processor, and locks are unreliable on shared disks.
        root = _private_temporary_folder()
    else:
        root = Path.home() / ".cache" / "veribayes"
    root.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("NUMBA_CACHE_DIR", str(root / "numba"))
    flags = os.environ.get("PYTENSOR_FLAGS", "")
    if "base_compiledir" not in flags:
        os.environ["PYTENSOR_FLAGS"] = f'base_compiledir="{root / "pytensor"}",{flags}'.rstrip(",")
    if not _writable(Path.home()):
        os.environ.setdefault("MPLCONFIGDIR", str(root / "matplotlib"))
        os.environ.setdefault("XDG_CACHE_HOME", str(root))


def _writable(folder: Path) -> bool:
    return folder.is_dir() and os.access(folder, os.W_OK)


def _private_temporary_folder() -> Path:
    """Cached code is executed, so a folder that someone else could have filled is not used."""
    folder = Path(tempfile.gettempdir()) / f"veribayes-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid == os.getuid() and not status.st_mode & 0o077:
        return folder
    return Path(tempfile.mkdtemp(prefix="veribayes-"))
