"""Plays the demo and the lessons in resources/ again, with the default settings and seed."""

from dataclasses import replace

from lessons.cases import clusters_to_weights, invariants, two_similarities
from lessons.learning import one_q_update, recognising_an_opponent
from lessons.mace import winning_line
from lessons.script import domination, match

from qtviz.files.store.contents import Contents
from qtviz.files.store.writer import write_file
from qtviz.runs.resources import resource
from qtviz.session.analyses import finished_analyses

LESSONS = {
    "One Q update": one_q_update,
    "Two similarities that disagree": two_similarities,
    "Recognising an opponent": recognising_an_opponent,
    "From clusters to weights": clusters_to_weights,
    "Invariants": invariants,
    "How MACE finds a winning line": winning_line,
}


def main() -> None:
    run = domination(games=36)
    demo = Contents().with_run(match(games=150)).with_run(run)
    write_file(resource("demo.qtviz"), replace(demo, analyses=finished_analyses(run)))
    for number, (title, make) in enumerate(LESSONS.items(), start=1):
        name = f"{number}-{title.replace(' ', '-')}.qtviz"
        write_file(resource("lessons", name), make().with_notes(lesson=title))


if __name__ == "__main__":
    main()
