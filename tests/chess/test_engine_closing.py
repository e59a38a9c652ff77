"""An engine can be closed at any moment, even while its process is being made."""

import threading
import time
from contextlib import suppress

from qtviz.chess.uci import EngineError, UciProcess
from tests.chess.engines import scripted_engine


def test_closing_an_engine_that_is_starting_does_not_hang(tmp_path):
    path = scripted_engine(tmp_path)

    def start(engine):
        with suppress(EngineError):
            engine.started()

    for delay in range(20):
        engine = UciProcess(path, 10)
        starter = threading.Thread(target=start, args=[engine], daemon=True)
        closer = threading.Thread(target=engine.close, daemon=True)
        starter.start()
        time.sleep(delay * 0.0002)
        closer.start()
        for thread in (closer, starter):
            thread.join(8)
            assert not thread.is_alive()
