"""What a result rests on: source files, libraries, the engine and the machine."""

import hashlib
import os
import platform
import re
import sys
import sysconfig
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

from csbench.hashing import digest, file_digest

ENGINE = Path(__file__).parent.parent
PRESENTATION = ("analysis", "cli", "report")
"""These read results and never make them, so editing them keeps the cache."""
KERNEL_SETTINGS = (
    "OPENBLAS_CORETYPE",
    "ATEN_CPU_CAPABILITY",
    "MKL_CBWR",
    "ONEDNN_MAX_CPU_ISA",
    "NUMBA_CPU_NAME",
)


def engine_digest() -> str:
    files = sorted(path.relative_to(ENGINE) for path in ENGINE.rglob("*.py"))
    sources = [(path, file_digest(ENGINE / path)) for path in files if path.parts[0] not in PRESENTATION]
    return digest(sources, sys.version)


@cache
def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.processor() or platform.machine()


@cache
def machine_id() -> str:
    """Equal where times can be compared: one host, with the same arithmetic kernels."""
    return digest(platform.node(), cpu_name(), os.cpu_count(), [os.environ.get(key) for key in KERNEL_SETTINGS])[:12]


def installed_libraries() -> dict[str, Path]:
    """Each installed distribution's metadata folder, by name-version."""
    return {path.stem: path for folder in sys.path if folder for path in Path(folder).glob("*.dist-info")}


class Imports:
    """Watches a worker's imports, so that lazy and dynamic ones count as well."""

    def __init__(self) -> None:
        self.own_package = "\0"
        self._sources: dict[str, str] = {}
        self._libraries: set[str] = set()
        self._seen: set[str] = set()
        self._owners: dict[str, list[str]] = {}
        self._stable = (sysconfig.get_path("stdlib"), str(ENGINE) + os.sep)
        compile_source = SourceFileLoader.source_to_code
        cached_code = SourceFileLoader.get_code

        def source_to_code(
            loader: SourceFileLoader, data: bytes, path: str, *args: object, **options: object
        ) -> CodeType:
            if self._is_local(loader.name, path):
                self._sources[path] = hashlib.sha256(data).hexdigest()
            return compile_source(loader, data, path, *args, **options)  # type: ignore[arg-type]

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            # No .pyc for local files: it can be stale, and the digest must be of the very bytes that run.
            if self._is_local(name, loader.path):
                return source_to_code(loader, loader.get_data(loader.path), loader.path)
            return cached_code(loader, name)

        SourceFileLoader.source_to_code = source_to_code  # type: ignore[assignment,method-assign]
        SourceFileLoader.get_code = get_code  # type: ignore[assignment,method-assign]

    def _is_local(self, name: str, path: str) -> bool:
        if name.partition(".")[0] == self.own_package:
            return True
        return not (path.startswith(self._stable) or _in_library(path))

    def so_far(self) -> tuple[dict[str, str], list[str]]:
        """The digests of local source files, and the libraries."""
        for name in sys.modules.keys() - self._seen:
            self._seen.add(name)
            path = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if not isinstance(path, str) or not path.startswith(os.sep):
                continue
            if self._is_local(name, path):
                if path not in self._sources:
                    self._sources[path] = file_digest(path)
            elif _in_library(path):
                self._libraries.update(self._libraries_of(name.partition(".")[0]))
        return dict(self._sources), sorted(self._libraries)

    def _libraries_of(self, package: str) -> list[str]:
        # importlib.metadata's own map of packages takes a second to build beside torch.
        if not self._owners:
            for library, folder in installed_libraries().items():
                record = folder / "RECORD"
                for top in set(re.findall(rb"\n(\w+)[./]", b"\n" + record.read_bytes() if record.exists() else b"")):
                    self._owners.setdefault(top.decode(), []).append(library)
        return self._owners.get(package, [])


def _in_library(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path
