"""The program that `qtviz.show` starts: a window that takes over a file in the recovery folder."""

import sys
from pathlib import Path

from qtviz.gui.startup import prepare_qt
from qtviz.session.document import WindowDocument

if __name__ == "__main__":
    handed, *others = map(Path, sys.argv[1:])
    document = WindowDocument.recover(handed)
    prepare_qt()
    from qtviz.gui.app import launch

    launch(others, document)
