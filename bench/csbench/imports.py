"""Whether plugins import. They are tried in another process, since one may crash or hang."""

import subprocess
import sys

SECONDS = 120
MARK = b"\0imported\0"
PROGRAM = f"""
import os, pkgutil, sys
for target in sys.argv[1:]:
    pkgutil.resolve_name(target)
    os.write(1, {MARK!r})
os._exit(0)
"""


def import_faults(targets: dict[str, str]) -> dict[str, str]:
    """Why each of the named `module:object` targets fails to import, if it does."""
    pending, faults = list(targets), {}
    while pending:
        imported, fault = _import_in_turn([targets[name] for name in pending])
        # Sharing a process loads torch once, but only a plugin that fails as the first is to blame.
        if not imported:
            faults[pending[0]] = fault
        del pending[: imported or 1]
    return faults


def _import_in_turn(targets: list[str]) -> tuple[int, str]:
    """How many were imported, and what stopped the next."""
    command = [sys.executable, "-Pc", PROGRAM, *targets]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS, check=False)
    except subprocess.TimeoutExpired as error:
        return (error.stdout or b"").count(MARK), f"its import did not finish in {SECONDS} s"
    last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return done.stdout.count(MARK), last_words or f"its import ended the process, with status {done.returncode}"
