"""Users' own features, similarities, rules and learners, and what a run records about them.

A run carries its plug-ins in memory, as `Run.plugins`. Its file has only their names, in
`about["plugins"]`, and what they answered, so viewing it needs none of their code.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from inspect import isclass, signature
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from qtviz.agents.own_learner import OwnLearner
from qtviz.agents.schema import TransitionRow, table_shape
from qtviz.agents.settings import LearnerSettings
from qtviz.agents.start import first_table_rows
from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.errors import SettingError
from qtviz.runs.plugins import Plugin, describe_plugins, is_number, name_of
from qtviz.runs.record import STEP
from qtviz.runs.rows import dtype_of
from qtviz.runs.run import Run
from qtviz.runs.table import ChunkedTable

S = TypeVar("S", bound=LearnerSettings)

KINDS = ("features", "similarity", "rule", "learner")
CATEGORY = "plug-in"
"""The category of a user's features."""

_TUNING = ("local_weights", "local_rate")
_RULE_SETTINGS = ("threshold", "retrieval", "retrieve_once", "living_cases", *_TUNING)
_REPLACED_SETTINGS = {
    "similarity": _TUNING,
    "rule": _RULE_SETTINGS,
    "learner": ("alpha", "gamma", "epsilon", "step_size", "bonus", *_RULE_SETTINGS),
}
"""The settings of the built-in part that each plug-in replaces."""


@dataclass(frozen=True)
class Plugins:
    """What the user passed. docs/plugins.md has the interface of each."""

    features: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    scales: Mapping[str, float] = field(default_factory=dict)
    """Those that were given. Any other feature's is the range of its values so far."""
    similarity: Any = None
    rule: Any = None
    learner: Any = None

    def __bool__(self) -> bool:
        return bool(self.features) or any(getattr(self, kind) is not None for kind in KINDS[1:])

    def taking(self, keywords: dict[str, Any]) -> Self:
        """With the plug-ins among these keywords, which are checked and removed from them.

        The other keywords are settings, and none may be one that a plug-in would leave unread.
        """
        given = {kind: one for kind in KINDS if (one := keywords.pop(kind, None)) is not None}
        if "features" in given:
            given["features"], given["scales"] = _split_scales(given["features"])
        for kind in ("similarity", "rule"):
            if kind in given and not callable(given[kind]):
                raise SettingError(f"{kind} must be a function, not {given[kind]!r:.60}.")
        if "learner" in given and not (callable(one := given["learner"]) or hasattr(one, "learn")):
            raise SettingError(f"learner must be a class of your own, not {one!r:.60}.")
        plugins = replace(self, **given)
        plugins._refuse_replaced(keywords)
        return plugins

    def _refuse_replaced(self, settings: Collection[str]) -> None:
        for kind, names in _REPLACED_SETTINGS.items():
            for name in names if getattr(self, kind) is not None else ():
                if name in settings:
                    raise SettingError(
                        f"{name} is a setting of the built-in {kind}, which yours replaces. "
                        f"Give it to your {kind} instead, as with functools.partial."
                    )

    def added_to(self, empty: CaseBase, cases: CaseBase | None = None) -> CaseBase:
        """A game's base with no cases, with these features after its own.

        A feature without a scale starts from the one that it has in the starting `cases`.
        """
        if taken := [one.name for one in empty.features if one.name in self.features]:
            raise SettingError(f"There is a feature called {taken[0]!r} already; rename yours.")
        scales = {**{one.name: one.scale for one in (cases or empty).features}, **self.scales}
        own = (Feature(name, CATEGORY, scales.get(name, 0.0)) for name in self.features)
        features = (*empty.features, *own)
        return replace(empty, features=features, feature_values=np.empty((0, len(features))))

    def started(self, shape: tuple[int, int], seed: int) -> "Parts":
        """Ready for a run's first step, or `SettingError` if they do not fit together."""
        learner = None if self.learner is None else _new_learner(self.learner, shape, seed)

        def part(kind: str, method: str) -> Plugin | None:
            given, own = getattr(self, kind), learner.plugin.method(method) if learner else None
            if given is not None and own:
                raise SettingError(f"{own.title} takes the place of {kind}; leave one out.")
            return own if given is None else Plugin.fresh(kind, given)

        features = tuple(Plugin.fresh("feature", f, name) for name, f in self.features.items())
        return Parts(features, part("similarity", "similarity"), part("rule", "review"), learner)


NO_PLUGINS = Plugins()


class Parts(NamedTuple):
    """One run's plug-ins. The rule and the similarity may be methods of the learner."""

    features: tuple[Plugin, ...]
    similarity: Plugin | None
    rule: Plugin | None
    learner: OwnLearner | None

    @property
    def names(self) -> dict[str, Any]:
        named = self.similarity, self.rule, self.learner.plugin if self.learner else None
        names = {kind: one.name for kind, one in zip(KINDS[1:], named, strict=True) if one}
        return {"features": [one.name for one in self.features], **names}


def _split_scales(features: Any) -> tuple[dict[str, Any], dict[str, float]]:
    if not isinstance(features, Mapping):
        raise SettingError('features must be a dict of functions, such as {"name": function}.')
    functions, scales = {}, {}
    for name, given in features.items():
        if not (isinstance(name, str) and name.strip()):
            raise SettingError(f"A feature's name must be text, not {name!r:.60}.")
        function, *scale = given if isinstance(given, tuple) and len(given) == 2 else (given,)
        if not callable(function) or (scale and not is_number(scale[0], 0, LARGEST_VALUE)):
            raise SettingError(
                f"The feature {name!r} must be a function, or a function and a scale of 0 or "
                f"more, not {given!r:.60}."
            )
        functions[name] = function
        if scale:
            scales[name] = float(scale[0])
    return functions, scales


def plugin_names(run: Run[Any]) -> Mapping[str, Any]:
    """The names of the plug-ins that played a run, by kind."""
    names: Mapping[str, Any] = run.about.get("plugins", {})
    return names


def own_feature_count(run: Run[Any]) -> int:
    return len(plugin_names(run).get("features", ()))


def agent_name(run: Run[Any]) -> str:
    """The name of a user's own learner, or else the run's `agent` setting."""
    return str(plugin_names(run).get("learner", run.settings.agent))


def agent_title(run: Run[Any]) -> str:
    """The same for a run's name, which must tell a changed CBRetaliate from the built-in one."""
    changed = plugin_names(run) and "learner" not in plugin_names(run)
    return agent_name(run) + " with plug-ins" * bool(changed)


def why_own_learner_has_no_cases(run: Run[Any]) -> str:
    """Empty unless a user's own learner played, with no rule."""
    if "learner" not in plugin_names(run) or "rule" in plugin_names(run):
        return ""
    return f"{agent_name(run)} stores no cases. For that it needs a method review, or a rule."


def check_plugins(run: Run[Any]) -> None:
    """Raise `ValueError` unless the run has what views of its plug-ins need."""
    names, features = plugin_names(run), [one[0] for one in run.about["cases"]["features"]]
    own = names.get("features", [])
    if own != features[len(features) - len(own) :] or not all(
        isinstance(names.get(kind, ""), str) for kind in KINDS[1:]
    ):
        raise ValueError("the names of its plug-ins do not fit it")
    for name, dtype in plugin_dtypes(names, len(features)).items():
        table = run.record[name]
        if table.dtype != dtype or (name != "scales" and len(table) != run.steps):
            raise ValueError(f"its table of {name} has the wrong fields or length")


def plugin_dtypes(names: Mapping[str, Any], features: int) -> dict[str, np.dtype[Any]]:
    """The tables that these plug-ins add to a record with this many `features` in all."""
    dtypes = {}
    if own := len(names.get("features", ())):
        dtypes["samples"] = np.dtype([STEP, ("values", "<f8", (own,))])
        dtypes["scales"] = np.dtype([STEP, ("scales", "<f8", (features,))])
    if "learner" in names:
        dtypes["transitions"] = dtype_of(TransitionRow)
    return dtypes


def _new_learner(given: Any, shape: tuple[int, int], seed: int) -> OwnLearner:
    """One that has learned nothing: a copy of an object, or what a class or function makes."""
    maker = Plugin("learner", name_of(given), given)
    if hasattr(given, "learn") and not isclass(given):
        return OwnLearner(Plugin.fresh("learner", given), shape)
    wanted = "rng" in maker.guarded(signature, given).parameters
    learner = maker(*shape, **({"rng": np.random.default_rng(seed)} if wanted else {}))
    return OwnLearner(Plugin("learner", name_of(type(learner)), learner), shape)


def with_plugins(run: Run[S], plugins: Plugins) -> Run[S]:
    """A run with no steps yet, whose features include those of the plug-ins, played by them."""
    if not plugins:
        return run
    if (agent := agent_name(run)) != "cbretaliate":
        raise SettingError(f"Plug-ins change cbretaliate, but the agent is {agent}.")
    shape, settings, record = table_shape(run), run.settings, run.record
    parts = plugins.started(shape, settings.seed)
    if settings.local_weights and (parts.similarity or parts.rule):
        raise SettingError("local_weights works only with the built-in similarity and rule.")
    if parts.learner:
        learner, table = parts.learner.plugin, parts.learner.table
        if not parts.rule and (parts.features or parts.similarity or len(record["cases"])):
            raise SettingError(
                f"{learner.title} would never use cases, their features or a similarity. "
                "Give it a method review, or pass a rule."
            )
        if "forbidden" in run.about["advice"]:
            raise SettingError(f"{learner.title} chooses for itself: no action can be removed.")
        if table.any() and not record["keyframes"].row(-1)["cell_count"]:  # none was advised
            record = record.extended(first_table_rows(table, len(record["cells"])))
    if parts.rule:
        settings = settings.changed(living_cases=False, retrieve_once=False, retrieval="similar")
    added = plugin_dtypes(parts.names, len(run.about["cases"]["features"]))
    record = record.replaced(**{name: ChunkedTable.empty(kind) for name, kind in added.items()})
    about = {**run.about, "plugins": {**parts.names, "scales": dict(plugins.scales)}}
    return replace(run, settings=settings, record=record, about=about, plugins=plugins)


def given_again(run: Run[S], keywords: dict[str, Any]) -> Run[S]:
    """The run with the plug-ins among these keywords, to go on playing. They are taken out."""
    if not plugin_names(run):
        if kinds := [kind for kind in KINDS if kind in keywords]:
            raise SettingError(f"{kinds[0]} cannot change during a run; start a new one.")
        return run
    if not (plugins := (run.plugins or NO_PLUGINS).taking(keywords)):
        return run
    played = {kind: name for kind, name in plugin_names(run).items() if kind != "scales"}
    if set(plugins.features) == set(order := played.get("features", ())):
        plugins = replace(plugins, features={name: plugins.features[name] for name in order})
    if (names := plugins.started(table_shape(run), run.settings.seed).names) != played:
        raise SettingError(
            f"{run.name} was played with {describe_plugins(played)}, and cannot "
            f"go on with {describe_plugins(names)}. Pass the same ones, or start a new run."
        )
    return replace(run, plugins=plugins)
