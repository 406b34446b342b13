"""Rewrite graphstore/local/jars.lock for a Neo4j release. Needs Maven.

python scripts/lock_jars.py 2026.10.2
"""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

LOCK_FILE = Path(__file__).parents[1] / "graphstore/local/jars.lock"
POM_TEMPLATE = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>wordstrata</groupId><artifactId>server</artifactId><version>0</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{version}</version>
  </dependency></dependencies>
</project>"""


def write_lock_file(version: str) -> None:
    """Lock the coordinates and SHA-256 of every runtime dependency of Neo4j `version`."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "pom.xml").write_text(POM_TEMPLATE.format(version=version))
        options = ["includeScope=runtime", "outputAbsoluteArtifactFilename=true", "outputFile=list"]
        command = ["mvn", "-q", "-B", "dependency:list", *(f"-D{option}" for option in options)]
        subprocess.run(command, cwd=directory, check=True)
        maven_lines = Path(directory, "list").read_text().splitlines()

    lock_lines = []
    for line in (line for line in maven_lines if ":jar:" in line):
        group, artifact, _, *classifier, release, _, path = line.split()[0].split(":")
        digest = hashlib.sha256(Path(path.partition("\x1b")[0]).read_bytes()).hexdigest()
        lock_lines.append(f"{':'.join([group, artifact, release, *classifier])} {digest}\n")
    LOCK_FILE.write_text("".join(sorted(lock_lines)))
    print(f"Locked {len(lock_lines)} jars.")


if __name__ == "__main__":
    write_lock_file(sys.argv[1])
