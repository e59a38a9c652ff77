"""A recorder loses no table, however its process ends and whatever happens to its file."""

import multiprocessing
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import qtviz

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, or to move an open file")

CHILDREN = """
import multiprocessing, os
import numpy as np
import qtviz

def record(name):
    global recorder
    recorder = qtviz.Recorder(f"{name}.qtviz")
    for episode in range(5):
        recorder.add(np.eye(3) * episode, episode=episode)
    if name == "exit":
        os._exit(0)

if __name__ == "__main__":
    qtviz.Recorder  # forked children then need not import it
    for method in multiprocessing.get_all_start_methods():
        child = multiprocessing.get_context(method).Process(target=record, args=[method])
        child.start()
        child.join()
    with multiprocessing.Pool(1) as pool:
        pool.map(record, ["pool"])
    record("exit")
"""

FORKED = """
import os, sys
import numpy as np
import qtviz

from qtviz.session.document import FileDocument

recorder = qtviz.Recorder("agent.qtviz")
recorder.add(np.eye(3))
if not os.fork():
    try:
        recorder.add(np.eye(3))
    except qtviz.QtvizError as error:
        print(error)
    sys.exit()
os.wait()
try:
    FileDocument(recorder.path)
except qtviz.QtvizError as error:
    print(error)
recorder.add(np.eye(3) * 2)
"""


def traces(path):
    return qtviz.read_cases(path).tables.dense().trace(axis1=1, axis2=2).tolist()


def run_script(folder, text):
    (folder / "script.py").write_text(text)
    done = subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_recorder_left_open_in_any_kind_of_child_keeps_every_table(tmp_path):
    run_script(tmp_path, CHILDREN)
    for name in [*multiprocessing.get_all_start_methods(), "pool", "exit"]:
        assert traces(tmp_path / f"{name}.qtviz") == [0, 3, 6, 9, 12]


@posix
def test_a_forked_child_leaves_its_parents_recorder_alone(tmp_path):
    printed = run_script(tmp_path, FORKED)
    assert "belongs to another process" in printed
    assert "another program is writing it" in printed
    assert traces(tmp_path / "agent.qtviz") == [3, 6]
    assert (tmp_path / "agent.qtviz").stat().st_size % 4096 == 0, "Python's exit did not close it"


@pytest.fixture
def recorder(tmp_path):
    """It has stored a full chunk, which is no longer in memory."""
    recorder = qtviz.Recorder(tmp_path / "agent.qtviz")
    recorder.add(np.ones((200, 200)))
    return recorder


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere closing it also gives a warning")
def test_a_moved_file_gets_the_later_tables(recorder, tmp_path):
    moved = recorder.path.rename(tmp_path / "moved.qtviz")
    recorder.add(np.ones((200, 200)) * 2)
    assert traces(moved) == [200, 400]
    recorder.close()
    assert traces(moved) == [200, 400]
    assert list(tmp_path.iterdir()) == [moved]


@posix
@pytest.mark.parametrize("more", [0, 1])
def test_a_deleted_file_is_written_again(recorder, more):
    recorder.path.unlink()
    for _ in range(more):
        recorder.add(np.ones((200, 200)))
    recorder.close()
    assert traces(recorder.path) == [200] * (1 + more)


@posix
@pytest.mark.parametrize(("put", "cause"), [(shutil.copyfile, "changed"), (os.replace, "replaced")])
def test_a_file_put_in_its_place_is_left_alone(recorder, tmp_path, chess_run, put, cause):
    qtviz.Match(chess_run).save(other := tmp_path / "other.qtviz")
    theirs = other.read_bytes()
    put(other, recorder.path)
    for action in (lambda: recorder.add(np.ones((200, 200))), recorder.close):
        with pytest.raises(qtviz.QtvizError, match=f"another program has {cause} it"):
            action()
    assert recorder.path.read_bytes() == theirs
