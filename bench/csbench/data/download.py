"""Public data files: from the data folder, or downloaded and checked by hash."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from csbench.errors import InputError
from csbench.folders import data_folder
from csbench.hashing import file_digest


def fetch(name: str, sha256: Mapping[str, str | Sequence[str]], mirrors: Sequence[str]) -> list[Path]:
    """The paths of the files in `sha256` under `CSBENCH_DATA/name`, downloading those that are missing.

    A file may have several hashes, if copies of it are in use: the first is that of the download.
    """
    folder = data_folder() / name
    for file, given in sha256.items():
        expected, *copies = [given] if isinstance(given, str) else given
        if not (folder / file).exists():
            reason = _download(folder, file, expected, mirrors)
            if reason:
                missing = ", ".join(each for each in sha256 if not (folder / each).exists())
                raise InputError(
                    f"The {name} data is missing, and downloading it failed ({reason}). Put {missing} "
                    f"from {mirrors[0]} into {folder}, or set CSBENCH_DATA to a folder that has them in {name}/."
                )
        elif file_digest(folder / file) not in (expected, *copies):
            raise InputError(
                f"{folder / file} is damaged or is another file: its SHA-256 hash is not {expected}. "
                "Move it away to download it again."
            )
    return [folder / file for file in sha256]


def _download(folder: Path, file: str, expected: str, mirrors: Sequence[str]) -> str:
    """Returns why no mirror gave the file, or nothing."""
    import pooch

    reason = "no address"
    for mirror in mirrors:
        try:
            pooch.retrieve(mirror + file, expected, file, folder, downloader=pooch.HTTPDownloader(timeout=20))
        except OSError as error:
            reason = type(error).__name__
        except ValueError:
            reason = f"the hash of {file} was wrong"
        else:
            return ""
    return reason
