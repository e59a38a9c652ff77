"""The explorer in the real window, at 1920 × 1080, on the cases of long runs."""

import itertools
import statistics
import time
from functools import reduce

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication
from scipy.cluster import hierarchy

from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.settings import DominationSettings
from qtviz.gui.app import opened_window, settle
from qtviz.gui.widgets.theme import DARK
from qtviz.qcases.gains import adjusted_rand_index
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base
from qtviz.qcases.merge import merge_bases
from qtviz.runs.runner import Runner
from tests.benchmarks.peers.child import peer

CUTS = range(2, 62)
ABOVE_TIES = 1e-11


def played(cases):
    def base(seed):
        settings = DominationSettings(games=min(cases, 5000) // 7, seed=seed)
        return case_base(Runner(DOMINATION, begin(settings)).finish())

    joined = reduce(merge_bases, map(base, range(-(-cases // 5000))))
    return joined.take(np.arange(min(cases, len(joined))))


def until(condition):
    while not condition():
        QApplication.processEvents()
        time.sleep(0.0001)
    QApplication.processEvents()


@pytest.mark.parametrize("cases", [500, 5000, 20_000])
def test_moving_the_cut(versus, figure, cases):
    base = played(cases)
    with opened_window(DARK, remembering=False) as window:
        window.resize(1920, 1080)
        window.show()
        window.app.add(tables_run(base, "long"), "cases")
        workspace = window.pages.current
        workspace.centroids.bring_forward()
        settle(window)
        tree, times = workspace.explorer.clustering.prepared.tree, []
        panels = [panel for panel in workspace.panels.values() if panel.in_front]
        for count in CUTS:  # each for the first time, so that no centroid is remembered
            level, start = tree.cut_into(count).threshold, time.perf_counter()
            workspace.tree.plot.cut_dragged.emit(level)
            until(lambda: not window.app.jobs.running and not any(p.stale for p in panels))
            times.append(time.perf_counter() - start)
            assert len(workspace.centroids.heatmap.captions) == min(tree.cut_at(level).count, 12)

    linkage, counts = tree.linkage_array(), itertools.cycle(CUTS)
    dense = base.tables.take(tree.leaves).dense().reshape(len(tree.leaves), -1)

    def unseen():
        count = next(counts)
        hierarchy.dendrogram(linkage, no_plot=True, color_threshold=linkage[1 - count, 2])
        labels = hierarchy.fcluster(linkage, count, "maxclust")
        return [dense[labels == label].mean(axis=0) for label in np.unique(labels)]

    name = f"Move the cut on {len(base):,} cases and redraw tree, weights and centroids"
    cuts = [tree.cut_into(count) for count in CUTS]
    heights = [1 - cut.threshold + ABOVE_TIES for cut in cuts]
    with peer("orange_cut", linkage=linkage, heights=heights) as orange:
        peers = {
            orange.label: orange.work,
            "SciPy's dendrogram, fcluster and means, undrawn": unseen,
        }
        versus(name, statistics.median(times), peers)
        for cut, labels in zip(cuts[::20], orange.answer(), strict=True):
            ours = tree.cut_at(cut.threshold).labels[tree.leaves]
            assert adjusted_rand_index(ours, np.array(labels)) == 1
    figure(f"{name}: slowest of {len(times)}", f"{1000 * max(times):.0f} ms")
