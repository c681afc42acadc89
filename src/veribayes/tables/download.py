"""Downloading a table whose checksum is known."""

import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from veribayes.config.datasets import without_secrets
from veribayes.errors import InputError

_TIMEOUT_SECONDS = 60


def download(url: str, sha256: str, folder: Path) -> Path:
    """The file at `url`, fetched into `folder` unless a copy with this checksum is there."""
    import pooch

    try:
        address = without_secrets(url)
    except ValueError:
        raise InputError("The `url` is not a valid address.") from None
    # pooch's log quotes the URL, with any password or token in it.
    log = pooch.get_logger()
    was_disabled, log.disabled = log.disabled, True
    try:
        name = re.sub(r"[^\w.-]", "_", PurePosixPath(unquote(urlsplit(url).path)).name)
        name = name[-60:].lstrip(".") or "download"
        # A folder per checksum keeps the file's own name, which messages then use.
        target = folder / sha256.lower()[:16] / name
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        pooch.retrieve(url, f"sha256:{sha256}", name, target.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot download {address}: {_cause(error)}") from None
    finally:
        log.disabled = was_disabled
    return target


def _cause(error: Exception) -> str:
    """The failure in words of our own, since those of `requests` quote the URL."""
    from requests import exceptions

    match error:
        case exceptions.HTTPError(response=response) if response is not None:
            return f"the server answered {response.status_code} {response.reason}."
        case exceptions.Timeout():
            return f"the server did not answer within {_TIMEOUT_SECONDS} seconds."
        case exceptions.SSLError():
            return "the server's certificate or encryption could not be verified."
        case exceptions.ChunkedEncodingError() | exceptions.ContentDecodingError():
            return "the transfer broke off before the end of the file."
        case exceptions.ConnectionError():
            return "the connection failed. Check the address and the network."
        case exceptions.RequestException():
            return f"the request failed ({type(error).__name__})."
        case OSError():
            return f"{error}."
    if found := re.search(r"but got ([0-9a-f]{64})", str(error)):
        return f"its checksum is {found[1]}, not the `sha256` given. The file may have changed."
    return "the address is not valid."
