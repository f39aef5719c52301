import graphlib

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those for type checkers, count too."""
    graph = grimp.build_graph("zenv", cache_dir=None)
    modules = graph.modules - {"zenv"}  # the front door imports everything, on demand
    imports = {module: graph.find_modules_directly_imported_by(module) for module in modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(graph.modules)
