"""Which figures a study has. The window's code draws them."""

from typing import NamedTuple

from qtviz.experiments.plan import Plan


class Figure(NamedTuple):
    """The curves of one group or, with no group, every cell's mean on a measure."""

    stem: str
    part: int
    name: str
    group: str | None


def figures_of(plan: Plan, index: int) -> list[Figure]:
    """Those of one part: its first measure, and each curve at each point of its grid."""
    part, stem = plan.parts[index], f"part{index + 1}"
    return [
        Figure(f"{stem}-{part.measures[0]}-means", index, part.measures[0], None),
        *(
            Figure(f"{stem}-{name}-group{number}", index, name, group)
            for name in part.spec_class.CURVES
            for number, group in enumerate(part.groups, 1)
        ),
    ]
