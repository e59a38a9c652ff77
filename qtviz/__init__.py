"""See how case-based learners think. docs/api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qtviz.version import __version__ as __version__

if TYPE_CHECKING:
    from qtviz.api.arrays import case_base
    from qtviz.api.competence import Competence, evaluate, merge_duplicates
    from qtviz.api.engines import annotate, judge_cases
    from qtviz.api.figures import save_figure
    from qtviz.api.findings import Findings, analyze
    from qtviz.api.growing import add_cases, add_features
    from qtviz.api.handouts import handout
    from qtviz.api.maps import policy_map
    from qtviz.api.matches import Match, play_chess, play_domination, play_gym, read_matches
    from qtviz.api.recorder import Recorder
    from qtviz.api.retrieval import retrieve
    from qtviz.api.showing import show
    from qtviz.api.studies import Results, run_study
    from qtviz.api.tables import compare, read_cases
    from qtviz.api.wrapper import RecordEpisodes
    from qtviz.qcases.base import CaseBase
    from qtviz.runs.errors import PluginError, QtvizError, TableWarning

__all__ = [
    "CaseBase",
    "Competence",
    "Findings",
    "Match",
    "PluginError",
    "QtvizError",
    "RecordEpisodes",
    "Recorder",
    "Results",
    "TableWarning",
    "add_cases",
    "add_features",
    "analyze",
    "annotate",
    "case_base",
    "compare",
    "evaluate",
    "handout",
    "judge_cases",
    "merge_duplicates",
    "play_chess",
    "play_domination",
    "play_gym",
    "policy_map",
    "read_cases",
    "read_matches",
    "retrieve",
    "run_study",
    "save_figure",
    "show",
]

_HOMES = (
    "runs.errors",
    "qcases.base",
    "api.arrays",
    "api.recorder",
    "api.tables",
    "api.findings",
    "api.growing",
    "api.maps",
    "api.retrieval",
    "api.matches",
    "api.competence",
    "api.engines",
    "api.showing",
    "api.figures",
    "api.handouts",
    "api.wrapper",
    "api.studies",
)


def __getattr__(name: str) -> Any:
    """Import on first use, so that the commands start fast."""
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"qtviz.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'qtviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
