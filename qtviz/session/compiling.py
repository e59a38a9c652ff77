"""Compiles the kernels in child processes: in a thread, compiling would hold the GIL."""

import hashlib
import os
import platform
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from qtviz.runs.kernels.cache import kernel_folder
from qtviz.runs.progress import Progress, silent
from qtviz.runs.registry import kernel_packages

KERNEL_PACKAGES = kernel_packages()


def _marker(package: str) -> Path:
    """Numba compiles afresh for another copy of qtviz, of itself, or another machine's CPU."""
    numba: Any = find_spec("numba")
    installed = Path(numba.origin).parent.stat().st_mtime_ns
    install = hashlib.sha256(repr((__file__, installed, platform.node(), sys.version)).encode())
    return kernel_folder(f"qtviz.{package}.kernels") / f"{package}-{install.hexdigest()[:16]}.ready"


def compile_package(package: str) -> None:
    """Fill the cache with a package's kernels, in this process."""
    import_module(f"qtviz.{package}.kernels.warm").warm()
    with suppress(OSError):  # without a cache folder, Numba compiles on every launch
        _marker(package).parent.mkdir(parents=True, exist_ok=True)
        _marker(package).touch()


class Compiler:
    """If a child process fails, the code that needs its kernels compiles them itself."""

    def __init__(self) -> None:
        self._children: dict[str, subprocess.Popen[bytes] | None] = {}
        self._lock = threading.Lock()

    def start(self, *packages: str) -> None:
        """Start compiling the kernels of these packages, if they have any that the cache lacks."""
        with self._lock:
            for package in packages:
                if package in KERNEL_PACKAGES and package not in self._children:
                    self._children[package] = (
                        None if os.access(_marker(package), os.F_OK) else _spawn(package)
                    )

    @property
    def unfinished(self) -> list[str]:
        children = list(self._children.items())
        return [package for package, child in children if child and child.poll() is None]

    def wait_for(self, package: str, progress: Progress = silent) -> None:
        self.start(package)
        while package in self.unfinished:
            progress(0.0)
            time.sleep(0.02)

    def stop(self) -> None:
        with self._lock:
            for child in filter(None, self._children.values()):
                child.kill()
                child.wait()
            self._children.clear()


def qtviz_command(*arguments: str) -> list[str]:
    """The command line that starts another qtviz like this one, also from a bundle."""
    program = [] if getattr(sys, "frozen", False) else ["-P", "-m", "qtviz"]
    return [sys.executable, *program, *arguments]


def _spawn(package: str) -> subprocess.Popen[bytes]:
    child = subprocess.Popen(
        qtviz_command("compile", package),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    if hasattr(os, "setpriority"):
        with suppress(OSError):  # the window comes first
            os.setpriority(os.PRIO_PROCESS, child.pid, 5)
    return child


COMPILER = Compiler()
