"""Plays the demo and the lessons in resources/ again, with the default settings and seed."""

from dataclasses import replace

from lessons import LESSONS, domination, match

from qtviz.files.store.contents import Contents
from qtviz.files.store.writer import write_file
from qtviz.runs.resources import resource
from qtviz.session.analyses import finished_analyses


def main() -> None:
    run = domination(games=36)
    demo = Contents().with_run(match(games=150)).with_run(run)
    write_file(resource("demo.qtviz"), replace(demo, analyses=finished_analyses(run)))
    for number, (title, make) in enumerate(LESSONS.items(), start=1):
        name = f"{number}-{title.replace(' ', '-')}.qtviz"
        write_file(resource("lessons", name), make().with_notes(lesson=title))


if __name__ == "__main__":
    main()
