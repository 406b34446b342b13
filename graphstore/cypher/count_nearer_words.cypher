CYPHER 5
// For each word of a pair, count the words that are nearer to it than the other is, in one scan.
// Ties go to the word that sorts first, as in the query `neighbours.top`. There is a row for the
// words in $candidates, or for all if that is null, and a row for the others.
OPTIONAL MATCH (first:Meaning {version: $version_id, word: $word})
OPTIONAL MATCH (second:Meaning {version: $version_id, word: $word2})
// A stored vector is a float array, which needs no conversion for each comparison.
WITH coalesce(first.vector, $vector) AS vector, coalesce(second.vector, $vector2) AS vector2
WITH vector, vector2, vector.similarity.cosine(vector, vector2) AS pair_similarity
MATCH (meaning:Meaning {version: $version_id})
WITH meaning, meaning.vector AS other_vector, vector, vector2, pair_similarity
WITH meaning, pair_similarity,
     vector.similarity.cosine(vector, other_vector) AS similarity,
     vector.similarity.cosine(vector2, other_vector) AS similarity2
WHERE similarity >= pair_similarity OR similarity2 >= pair_similarity
WITH meaning.word AS word, pair_similarity, similarity, similarity2
RETURN $candidates IS NULL OR word IN $candidates AS is_candidate,
       count(CASE WHEN
         (similarity > pair_similarity OR similarity = pair_similarity AND word < $word2)
         AND NOT word IN $excluded_words
       THEN 1 END) AS nearer_count,
       count(CASE WHEN
         (similarity2 > pair_similarity OR similarity2 = pair_similarity AND word < $word)
         AND NOT word IN $excluded_words2
       THEN 1 END) AS nearer_count2
