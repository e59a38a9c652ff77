"""The settings of a case-base analysis."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import model_validator

from qtviz.runs.settings import PresetSettings, setting

Similarity = Literal["value", "policy", "cosine", "own"]
TieRule = Literal["partial", "pessimistic", "optimistic"]
Linkage = Literal["centroid", "single", "complete", "average"]
InvariantForm = Literal["best", "shape", "value", "policy"]
DecisionSource = Literal["votes", "rules"]


class AnalysisSettings(PresetSettings):
    """How tables are compared and clustered, features weighted and invariants found."""

    REFINED: ClassVar[Mapping[str, Any]] = {"similarity": "cosine", "linkage": "complete"}

    similarity: Annotated[
        Similarity,
        setting(
            "Similarity",
            "Compare tables by row-centred values, by best actions, or by the cosine of the "
            "row-centred tables. Own is a function or a matrix that was given from Python.",
        ),
    ] = "value"
    linkage: Annotated[
        Linkage,
        setting(
            "Linkage",
            "Compare clusters by their centroids, or by their closest, farthest or average pair.",
        ),
    ] = "centroid"
    clusters: Annotated[
        int | None, setting("Clusters", "Cut the tree into this many clusters.", ge=1)
    ] = None
    threshold: Annotated[
        float | None,
        setting("Threshold", "Stop merging at the first pair less similar than this.", ge=-1, le=1),
    ] = None
    ties: Annotated[
        TieRule,
        setting(
            "Tied best actions",
            "What policy similarity gives a row with ties: the overlap of the best sets, 0, or 1 "
            "if they meet.",
            group="Similarity",
        ),
    ] = "partial"
    span: Annotated[
        float | None,
        setting(
            "Span",
            "D, the largest possible difference of two values. By default, the range of the data.",
            group="Similarity",
            ge=1e-100,
        ),
    ] = None
    tree_limit: Annotated[
        int,
        setting(
            "Most cases in a tree",
            "With more, the tree is built from a sample and the rest join their nearest case.",
            group="Similarity",
            ge=2,
            le=12_000,
        ),
    ] = 6_000
    weighting: Annotated[
        Literal["effect", "gain"],
        setting(
            "Weights from",
            "The share of the tables' variance that a feature explains, or the paper's "
            "information gain about the clusters.",
            group="Weights",
        ),
    ] = "effect"
    group_by: Annotated[
        str | None,
        setting(
            "Group by",
            "Compare the groups of this feature, or of opponent, run or cluster.",
            group="Weights",
        ),
    ] = None
    bins: Annotated[
        int,
        setting("Bins", "Equal-frequency bins per numeric feature.", group="Weights", ge=2, le=64),
    ] = 4
    invariants: Annotated[
        bool,
        setting("Find invariants", "Look for states in which all cases agree.", group="Invariants"),
    ] = True
    invariant_form: Annotated[
        InvariantForm,
        setting(
            "Form",
            "Rows agree on a best action or on nearly tied ones; in shape (mean cosine); or, as in "
            "the paper, in value (every pair) or in policy (one best action).",
            group="Invariants",
        ),
    ] = "best"
    invariant_threshold: Annotated[
        float | None,
        setting(
            "Invariant threshold",
            "The agreement m that makes a state invariant. By default 1 for best and policy, 0.8 "
            "for shape, and for value a level taken from the data.",
            group="Invariants",
            ge=-1,
            le=1,
        ),
    ] = None
    pair_share: Annotated[
        float,
        setting(
            "Share of pairs",
            "The share of pairs that must reach the threshold in the value form.",
            group="Invariants",
            gt=0,
            le=1,
        ),
    ] = 1.0
    strict: Annotated[
        bool,
        setting(
            "Compare all rows",
            "Count unvisited rows and copies too, as the paper does.",
            group="Invariants",
        ),
    ] = False
    min_visits: Annotated[
        int,
        setting("Visits needed", "A row with fewer is no evidence.", group="Invariants", ge=1),
    ] = 5
    decisions_from: Annotated[
        DecisionSource,
        setting(
            "Decision tree from",
            "The action that most cases rank best in each state or, as in the paper, the positive "
            "rules alone.",
            group="Invariants",
        ),
    ] = "votes"

    @model_validator(mode="after")
    def _one_cut(self) -> Self:
        if self.clusters is not None and self.threshold is not None:
            raise ValueError("Give either clusters or threshold, not both")
        return self


DEFAULTS = AnalysisSettings()
