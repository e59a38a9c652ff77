from graphlib import TopologicalSorter

import grimp


def test_no_files_import_each_other_in_a_circle():
    """Imports in functions and under TYPE_CHECKING count. A `CycleError` lists the circle.

    import-linter's contract for this compares whole packages, and so rejects a package whose
    kernels lie between two of its files.
    """
    graph = grimp.build_graph("qtviz", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("qtviz.gui.model.panel") < order.index("qtviz.gui.model.workspace")
