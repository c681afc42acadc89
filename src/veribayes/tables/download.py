"""Downloading a table whose checksum is known."""

import gzip
import hashlib
import re
import shutil
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from veribayes.config.datasets import without_secrets
from veribayes.errors import InputError

_TIMEOUT_SECONDS = 60


def download(url: str, sha256: str, folder: Path) -> Path:
    """The file at `url`, fetched into `folder` unless a copy with this checksum is there."""
    from urllib3.exceptions import HTTPError

    try:
        address = without_secrets(url)
    except ValueError:
        raise InputError("The `url` is not a valid address.") from None
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(unquote(urlsplit(url).path)).name)
    # A folder per checksum keeps the file's own name, which messages then use.
    target = folder / sha256.lower()[:16] / (name[-60:].lstrip(".") or "download")
    if target.is_file() and _digest(target) == sha256.lower():
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            copies = {_digest(copy): copy for copy in _fetch(url, Path(scratch))}
            if sha256.lower() in copies:
                return copies[sha256.lower()].replace(target)
    except (OSError, ValueError, EOFError, HTTPError) as error:
        raise InputError(f"Cannot download {address}: {_cause(error)}") from None
    raise InputError(
        f"Cannot download {address}: its checksum is {' or, unpacked, '.join(copies)}, not the "
        "`sha256` given. The file may have changed."
    )


def _fetch(url: str, scratch: Path) -> list[Path]:
    """What was sent, and also unpacked if the server says that it gzipped it.

    Servers say so of a .gz file too, whose checksum is that of the packed bytes.
    """
    import requests
    from urllib3 import Retry

    busy = [429, 500, 502, 503, 504]
    retry = Retry(
        3,
        read=False,
        status_forcelist=busy,
        backoff_factor=0.5,
        raise_on_status=False,
        respect_retry_after_header=False,
    )
    sent, unpacked = scratch / "sent", scratch / "unpacked"
    with requests.Session() as session, sent.open("wb") as file:
        session.headers["Accept-Encoding"] = "gzip"
        for scheme in "http://", "https://":
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        with session.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            shutil.copyfileobj(response.raw, file)
    if "gzip" not in response.headers.get("Content-Encoding", "").lower():
        return [sent]
    with gzip.open(sent) as packed, unpacked.open("wb") as file:
        shutil.copyfileobj(packed, file)
    return [sent, unpacked]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cause(error: Exception) -> str:
    """The failure in words of our own, since those of `requests` quote the URL."""
    from requests import exceptions
    from urllib3.exceptions import HTTPError

    match error:
        case exceptions.HTTPError(response=response) if response is not None:
            return f"the server answered {response.status_code} {response.reason}."
        case exceptions.Timeout():
            return f"the server did not answer within {_TIMEOUT_SECONDS} seconds."
        case exceptions.SSLError():
            return "the server's certificate or encryption could not be verified."
        case HTTPError() | EOFError():
            return "the transfer broke off before the end of the file."
        case exceptions.ConnectionError():
            return "the connection failed. Check the address and the network."
        case exceptions.RequestException():
            return f"the request failed ({type(error).__name__})."
        case OSError():
            return f"{error}."
    return "the address is not valid."
