# Neo4j for those who would rather run it in Docker. See docs/server.md.
services:
  neo4j:
    image: neo4j:2026.10.2-community
    restart: unless-stopped
    ports:
      - "127.0.0.1:7687:7687"
      - "127.0.0.1:7474:7474"
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 or more characters, with no slash}"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_db_query_default__language: CYPHER_5
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: "0.0.0.0/0,::/0"
      NEO4J_browser_post__connect__cmd: >-
        style {"node.Meaning": {"caption": "{word}"}, "node.VocabularyWord": {"caption": "{text}"},
        "node.GraphVersion": {"caption": "{ref}"}, "node.VersionScore": {"caption": "{metric}"},
        "node.CheckpointChunk": {"caption": "{array}"}}
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
    volumes:
      - data:/data
    healthcheck:
      # The password goes in the shell's environment, where the list of processes does not show it.
      test:
        - CMD-SHELL
        - NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#neo4j/}" cypher-shell 'RETURN 1'
      interval: 15s
      timeout: 15s
      retries: 5
      start_period: 60s

volumes:
  data:
