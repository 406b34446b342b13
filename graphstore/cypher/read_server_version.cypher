// Has no CYPHER 5 prefix, so that it also runs on a server that is too old for the other statements.
CALL dbms.components() YIELD name, versions
WHERE name = 'Neo4j Kernel'
RETURN versions[0] AS server_version
