"""Choosing a device, and checking its memory."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psutil
import torch

from ...core.errors import BenchError, cause_of

LESS_MEMORY = "Use a smaller model, --set dtype=bfloat16, or a larger device."
GPU_FILES = (Path("/dev/nvidiactl"), Path("/dev/kfd"))
"""The files that NVIDIA's and AMD's drivers make on Linux."""


def chosen_device(name: str | None) -> torch.device:
    if name is None:
        if found := torch.accelerator.current_accelerator(check_available=True):
            return found
        _warn_of_an_idle_gpu()
        return torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError) as error:
        raise BenchError(f"No device {name!r} here; try device=cpu. ({cause_of(error)})") from None


def default_dtype(device: torch.device) -> str:
    return "float32" if device.type == "cpu" else "bfloat16"


@cache
def _warn_of_an_idle_gpu() -> None:
    if any(file.exists() for file in GPU_FILES) or shutil.which("nvidia-smi"):
        cause = (
            "cannot reach it: check the driver's version and CUDA_VISIBLE_DEVICES"
            if torch.backends.cuda.is_built()
            else "was built without GPU support"
        )
        logging.getLogger(__name__).warning(
            f"This machine seems to have a GPU, but torch {torch.__version__} {cause}. "
            "Running on the CPU, which is far slower. --set device=cpu silences this."
        )


def bytes_free(device: torch.device) -> int:
    own = {"cuda": torch.cuda.mem_get_info}.get(device.type)
    return own(device)[0] if own else psutil.virtual_memory().available


@contextmanager
def enough_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        is_memory = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not is_memory and "allocate memory" not in str(error):
            raise
        raise BenchError(f"The device ran out of memory. {LESS_MEMORY}") from None
