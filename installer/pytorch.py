"""Which build of PyTorch to install. On Linux, pip's own choice brings gigabytes of CUDA."""

import platform
import re
import shutil
import subprocess
from collections.abc import Callable

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
CUDA_SIZE = "about 2.7 GB"

Pip = Callable[..., bool]
"""Runs pip with these arguments, and says whether it succeeded."""


def choose_build(pip: Pip, constraints: str) -> None:
    """Install the CPU build where that suits, or else say what pip is about to download."""
    if platform.system() != "Linux":  # elsewhere the usual build has no CUDA
        return
    (pin,) = re.findall(r"^torch==\S+", constraints, re.MULTILINE)
    if pip("install", "--no-deps", "--no-index", pin):  # there already, or among local wheels
        return
    if has_gpu():
        reason = "There is an NVIDIA GPU"
    elif _install_cpu_build(pip, pin):
        return
    else:
        reason = f"PyTorch's CPU build could not be had from {CPU_INDEX}"
    print(
        f"{reason}, so pip will take PyTorch's CUDA build: {CUDA_SIZE} to download. "
        "Press Ctrl-C to stop.",
        flush=True,
    )


def has_gpu() -> bool:
    if not shutil.which("nvidia-smi"):
        return False
    return subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True).returncode == 0


def _install_cpu_build(pip: Pip, pin: str) -> bool:
    print("Installing PyTorch's CPU build: about 200 MB to download.", flush=True)
    # Without its dependencies, so that nothing else comes from PyTorch's index.
    install = ["install", "--no-deps", f"{pin}+cpu"]
    # The user's own mirror first: where there is one, other hosts are often out of reach.
    return pip(*install) or pip(*install, "--index-url", CPU_INDEX, "--retries", "1")
