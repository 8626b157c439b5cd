"""import-linter holds the order of the folders; this holds for modules across rooms too."""

from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_by_way_of_others():
    graph = grimp.build_graph("crossduck", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # A cycle raises an error that names its modules.
    assert len(list(TopologicalSorter(imports).static_order())) > 100
