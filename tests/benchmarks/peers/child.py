"""Orange and CBRkit, which need other versions of Qt and NumPy, driven in a child process."""

import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest


class Peer:
    def __init__(self, process):
        self._process = process
        self.label = self._reply()

    def work(self):
        """Do the job once. Asking adds some tens of microseconds."""
        self._ask("work")

    def answer(self):
        return self._ask("answer")

    def _ask(self, request):
        print(request, file=self._process.stdin, flush=True)
        return self._reply()

    def _reply(self):
        line = self._process.stdout.readline()
        assert line, "The peer has stopped; its error is in the captured output."
        return json.loads(line)


@contextmanager
def peer(job, **inputs):
    """A function of `jobs.py`, ready to work on these arrays."""
    python = os.environ.get("QTVIZ_PEERS")
    if not python:
        pytest.fail("Use `packaging/bootstrap.py bench`, or set QTVIZ_PEERS to the peers' Python.")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "inputs.npz"), **inputs)
        with subprocess.Popen(
            [python, "-I", Path(__file__).with_name("jobs.py"), job, Path(folder, "inputs.npz")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "QT_API": "pyqt6"},
        ) as process:
            yield Peer(process)
