"""The shipped course as one web page."""

import time

import qtviz


def test_course(versus, figure, tmp_path):
    start = time.perf_counter()
    page = qtviz.handout("course", out=tmp_path / "course.html")
    versus("The course as a handout, in both themes", time.perf_counter() - start)
    figure("Its size", f"{page.stat().st_size / 1e6:.1f} MB")
