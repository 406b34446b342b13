CYPHER 5
// The count and total weight of the stored edges between each ordered pair of communities.
// Rows are sorted by descending weight.
// :requires edges
// :param {at: 'base'}
OPTIONAL MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(tagged_version)
MATCH (version:GraphVersion {ref: coalesce(tagged_version.ref, $at)})
MATCH (meaning:Meaning {version: version.id})-[edge:NEAR]->(neighbour)
WHERE meaning.community <> neighbour.community
WITH version, meaning.community AS source, neighbour.community AS target,
     count(*) AS edges, sum(edge.weight) AS weight
MATCH (source_community {id: source})<-[:HAS_COMMUNITY]-(version)
      -[:HAS_COMMUNITY]->(target_community {id: target})
RETURN source, source_community.label AS source_label,
       target, target_community.label AS target_label, edges, weight
ORDER BY weight DESC, source, target
