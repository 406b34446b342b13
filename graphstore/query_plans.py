"""Extract the plan that Neo4j returns for a query that starts with EXPLAIN or PROFILE."""

from collections.abc import Iterator, Mapping
from typing import Any

import neo4j

_ESTIMATE_KEYS = {"details": "Details", "estimated_rows": "EstimatedRows"}
_MEASUREMENT_KEYS = {"rows": "Rows", "db_hits": "DbHits", "memory_bytes": "Memory"}


def extract_plan(summary: neo4j.ResultSummary) -> dict[str, Any]:
    """Convert the plan in a result's summary to plain values.

    Parameters
    ----------
    summary
        The summary of a consumed result.

    Returns
    -------
    dict
        Empty if the query had neither EXPLAIN nor PROFILE. Otherwise `plan` has a record for each
        operator in pre-order, `plan_text` is the server's rendering, and `profiled` is whether the
        query was executed.
    """
    if not (root := summary.profile or summary.plan):
        return {}
    is_profiled = summary.profile is not None
    argument_keys = _ESTIMATE_KEYS | (_MEASUREMENT_KEYS if is_profiled else {})
    return {
        "plan": list(_iter_operators(root, None, argument_keys)),
        "plan_text": root.get("args", {}).get("string-representation", "").strip(),
        "profiled": is_profiled,
    }


def _iter_operators(
    operator: Mapping[str, Any], parent_id: int | None, argument_keys: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    arguments = operator.get("args", {})
    yield {
        "id": arguments.get("Id"),
        "parent": parent_id,
        "operator": operator["operatorType"].partition("@")[0],
        **{column: arguments.get(key) for column, key in argument_keys.items()},
    }
    for child in operator.get("children", ()):
        yield from _iter_operators(child, arguments.get("Id"), argument_keys)
