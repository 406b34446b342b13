CYPHER 5
// The version at $iteration, or $offset iterations before the tag's, in the tagged version's graph.
// An exact reference needs no tag: pruning can delete a head and retain an earlier version.
OPTIONAL MATCH (:VersionTag {name: $tag})-[:POINTS_TO]->(tagged)
OPTIONAL MATCH (version:GraphVersion {
  ref: coalesce(tagged.run + '/' + tagged.graph, $tag) + '@'
       + toString(coalesce($iteration, tagged.iteration - $offset))
})
WITH tagged, version WHERE tagged IS NOT NULL OR version IS NOT NULL
RETURN tagged.ref AS tagged_ref, version {.*, ingests: null, features: null} AS properties
