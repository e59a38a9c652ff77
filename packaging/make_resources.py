"""Plays the demo and the lessons in resources/ again. Arguments name some: 0 is the demo."""

import sys

from lessons import runs
from lessons.cases import invariants, similarity, weights
from lessons.learning import one_table, one_update, the_game
from lessons.mace import winning_line
from lessons.retrieving import recognising, worth
from lessons.script import with_run

from qtviz.files.store.contents import Bookmark, Contents
from qtviz.files.store.writer import write_file
from qtviz.qcases.testbed import Environment
from qtviz.runs.resources import resource

LESSONS = {
    "The game": the_game,
    "One update": one_update,
    "Why one table is not enough": one_table,
    "Recognising a situation": recognising,
    "Similarity": similarity,
    "From clusters to weights": weights,
    "Invariants": invariants,
    "What a case is worth": worth,
    "Cases in chess": winning_line,
}


def demo() -> Contents:
    """The window opens on the first run, and the Case base on the last."""
    prize = runs.moving_prize(24)
    contents = with_run(Contents(), prize, runs.typical_prize(prize))
    contents = with_run(contents, runs.mace("ab"), runs.typical_mace("ab"))
    contents = with_run(contents, *runs.corners())
    pooled = runs.as_run(runs.bridge_learners(), "24 bridge learners")
    contents = with_run(contents, pooled, runs.typical_bridge_learners())
    start = Bookmark(source=prize.id, cursor=runs.first_rescue(prize).moved - 10)
    return contents.with_notes(
        bookmarks=(start,), environments={pooled.id: Environment.of(env="bridge")}
    )


def main(numbers: list[int]) -> None:
    if 0 in numbers:
        write_file(resource("demo.qtviz"), demo())
    for number, (title, make) in enumerate(LESSONS.items(), start=1):
        if number in numbers:
            name = f"{number}-{title.replace(' ', '-')}.qtviz"
            write_file(resource("lessons", name), make().with_notes(lesson=title))


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [*range(len(LESSONS) + 1)])
