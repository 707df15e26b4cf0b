"""Model files, from a folder that the user chose or else from the Hugging Face hub."""

from pathlib import Path

import huggingface_hub
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]  # exported lazily

from agelens.errors import Unavailable

PROBE_SECONDS = 4


def model_file(repository: str, filename: str, *, folder: Path | None, setting: str) -> Path:
    """The file's local path. `setting` names the variable behind `folder`, for messages."""
    if folder is not None:
        path = folder.expanduser() / filename
        if not path.is_file():
            raise Unavailable(f"{setting} is {folder}, but that folder has no {filename}.")
        return path
    cached = huggingface_hub.try_to_load_from_cache(repository, filename)
    if isinstance(cached, str):
        return Path(cached)
    url = huggingface_hub.hf_hub_url(repository, filename)
    try:
        # The download retries an unreachable hub for minutes. One probe fails in seconds.
        huggingface_hub.get_hf_file_metadata(url, timeout=PROBE_SECONDS)
        return Path(huggingface_hub.hf_hub_download(repository, filename))
    except (OSError, httpx.HTTPError) as error:
        raise Unavailable(
            f"The model {repository} could not be downloaded ({type(error).__name__}). Check the "
            f"connection and try again, or save {url} in a folder and set {setting} to that folder."
        ) from error
