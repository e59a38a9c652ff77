"""Plays the runs of resources/demo.qtviz, with the default settings and seed."""

from qtviz.chess import game as chess
from qtviz.chess.settings import ChessSettings
from qtviz.domination import game as domination
from qtviz.domination.settings import DominationSettings
from qtviz.files.store.writer import write_file
from qtviz.gui.workspaces.starting import titled
from qtviz.runs.resources import resource
from qtviz.session.document import Document
from qtviz.session.loop import RunLoop

document = Document()
for run in (chess.begin(ChessSettings(games=150)), domination.begin(DominationSettings(games=36))):
    RunLoop(document, titled(run)).finish()
write_file(resource("demo.qtviz"), document.contents)
