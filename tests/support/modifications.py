"""Change a published version in place, as a user's Cypher can."""

NEGATE_VECTOR = "SET m.vector = [x IN m.vector | -x]"
SCALE_WEIGHT = "SET e.weight = e.weight * 1.01"


def modify_version(workspace, ref, clause):
    """Apply `clause` to the meaning `m` of w05, and its strongest edge `e`, which leads to `n`."""
    workspace.cypher(
        f"""MATCH (v:GraphVersion {{ref: $ref}})
        MATCH (m:Meaning {{version: v.id, word: 'w05'}})-[e:NEAR]->(n)
        WITH m, e, n ORDER BY e.weight DESC LIMIT 1 {clause}""",
        ref=ref,
        write=True,
    )
