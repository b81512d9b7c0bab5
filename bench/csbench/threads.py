"""The thread counts of BLAS and OpenMP."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


def limit_threads(count: int, api: str | None = None) -> AbstractContextManager[Any]:
    """Takes effect at once. As a context manager, it is undone on leaving."""
    limit: AbstractContextManager[Any] = _libraries(len(sys.modules)).limit(limits=count, user_api=api)
    return limit


@lru_cache(1)
def _libraries(modules: int) -> Any:
    """Finding them takes milliseconds, so it is done again only after an import."""
    return ThreadpoolController()
