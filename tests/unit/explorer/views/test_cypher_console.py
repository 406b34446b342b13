"""The presentation of a query plan in the Cypher view."""

from wordstrata.explorer.views.cypher_console import indent_plan


def test_indent_plan_lists_right_input_first_and_deeper():
    parent_by_id = {0: None, 1: 0, 4: 1, 5: 4, 2: 1, 3: 2}  # In pre-order, left input first.
    operators = [{"id": key, "parent": parent} for key, parent in parent_by_id.items()]
    depths = [(operator["id"], operator["depth"]) for operator in indent_plan(operators)]
    assert depths == [(0, 0), (1, 0), (2, 1), (3, 1), (4, 0), (5, 0)]
