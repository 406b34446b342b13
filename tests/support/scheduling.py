"""Order the test modules and divide them between two workers, so that few costs are paid twice.

A new Neo4j server needs about 30 CPU seconds to plan the store's statements and to compile its own
code, and a process needs 10 to import the model libraries. So the first worker takes modules from
the front of the queue, where those that need either are. The second takes them from the back, and
starts its session's server only if it has nothing else to run.
"""

from enum import IntEnum, auto
from itertools import groupby

from xdist.scheduler import LoadFileScheduling

# It changes the schema, which discards every query plan that earlier modules have cached.
_SCHEMA_CHANGING_MODULE = "test_schema.py"
# They run many query packs, which that module has then planned on the same server.
_QUERY_PACK_MODULES = {
    "test_edited_packs.py",
    "test_packs.py",
    "test_query_runner.py",
    "test_version_diff.py",
}
# It kills the session's server, whose replacement the later modules of its worker use.
_SERVER_KILLING_MODULE = "test_crashes.py"


class ModuleKind(IntEnum):
    """What a test module needs, in the order of the queue."""

    SCHEMA_CHANGE = auto()
    QUERY_PACKS = auto()
    MODELS = auto()
    SESSION_SERVER = auto()
    SERVER_KILL = auto()
    NO_SERVER = auto()
    OWN_SERVER = auto()


class TwoEndedScheduling(LoadFileScheduling):
    """Sends whole modules: to the first worker from the front, and to any other from the back."""

    def _assign_work_unit(self, node):
        if node is not self.nodes[0]:
            self.workqueue.move_to_end(next(reversed(self.workqueue)), last=False)
        super()._assign_work_unit(node)


def sort_by_module_kind(items):
    """Return the pytest `items` in the order of `ModuleKind`, and otherwise in their own order."""
    modules = [list(module_items) for _, module_items in groupby(items, lambda item: item.path)]
    return [item for module_items in sorted(modules, key=_classify_module) for item in module_items]


def _classify_module(items):
    marker_names = {marker.name for item in items for marker in item.iter_markers()}
    if "models" in marker_names:
        return ModuleKind.MODELS
    if not any({"neo4j_server", "local_server"} & {*item.fixturenames} for item in items):
        return ModuleKind.OWN_SERVER if "neo4j" in marker_names else ModuleKind.NO_SERVER
    if items[0].path.name == _SCHEMA_CHANGING_MODULE:
        return ModuleKind.SCHEMA_CHANGE
    if items[0].path.name in _QUERY_PACK_MODULES:
        return ModuleKind.QUERY_PACKS
    if items[0].path.name == _SERVER_KILLING_MODULE:
        return ModuleKind.SERVER_KILL
    return ModuleKind.SESSION_SERVER
