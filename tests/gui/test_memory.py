"""What the window has finished with is freed."""

import gc
import pickle
import weakref

import qtviz
from qtviz.files.tables.binary.recording import Recorder


class Ring(list):
    def __init__(self, size):
        super().__init__([self] for _ in range(size))


def test_large_garbage_is_not_mistaken_for_an_import(user):
    user.qtbot.wait(600)
    ring = weakref.ref(Ring(100_000))
    user.qtbot.waitUntil(lambda: ring() is None, timeout=5000)


def test_a_pickle_is_freed_without_a_collection(tmp_path):
    (path := tmp_path / "q.pkl").write_bytes(pickle.dumps({0: [1.0, 2.0], 1: [3.0, 0.5]}))
    gc.collect()
    gc.disable()
    try:
        qtviz.read_cases(path)
        assert not [each for each in gc.get_objects() if type(each) is Recorder]
    finally:
        gc.enable()
