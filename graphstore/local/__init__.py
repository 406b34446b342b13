"""Run a Neo4j server for one workspace, without a Docker, Java or Maven installation."""
