import json

import pytest

from qtviz.cli.main import run


class Commands:
    def __init__(self, capsys):
        self._capsys = capsys

    def text(self, *arguments):
        status = run([str(argument) for argument in arguments])
        out, self.stderr = self._capsys.readouterr()
        assert status == 0, self.stderr
        return out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def refusal(self, *arguments):
        """The one paragraph that bad input gets."""
        status = run([str(argument) for argument in arguments])
        out, err = self._capsys.readouterr()
        assert (status, out) == (2, "")
        return err.splitlines()[-1]


@pytest.fixture
def qtviz(capsys, tmp_path, monkeypatch):
    """Runs commands in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Commands(capsys)
