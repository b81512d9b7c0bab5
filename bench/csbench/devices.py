"""Whether this machine has the device that was asked for."""

import subprocess
import sys

from csbench.errors import InputError


def require_device(device: str) -> None:
    if device not in ("cpu", "cuda"):
        raise InputError(f"The device must be cpu or cuda, but is {device!r}.")
    # Asked in another process, so that this one holds no GPU memory.
    question = [sys.executable, "-Pc", "import sys, torch; sys.exit(not torch.cuda.is_available())"]
    if device == "cuda" and subprocess.run(question, capture_output=True, check=False).returncode:
        raise InputError("--device cuda needs a GPU, but torch finds none on this machine. Use --device cpu.")
