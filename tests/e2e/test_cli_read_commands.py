"""The commands that only read the store: their text, their JSON and the files that they write."""

import numpy as np
import pandas as pd
import pytest

from support.samples import WORDS, find_nearest_words

pytestmark = pytest.mark.usefixtures("trained_workspace")

FILE_WRITING_COMMANDS = [
    *(f"export base out{suffix}" for suffix in (".npz", ".vec", ".bin", ".csv", ".parquet")),
    "export base out.graphml",
    "diff base/text base --csv out.csv",
    "diff base/text base --html out.html",
    "plot matrix base out.png",
    "plot neighbours w01 --at base out.svg",
    "plot run base out.svg",
    "backup out.zip",
]


@pytest.fixture
def benchmark_files(write_file):
    """pairs.txt, in which one pair has an unknown word, and kinds.csv."""
    write_file("pairs.txt", "w01 w02 5\nw01 w20 1\nw13 w14 4\nw13 w50 2\nemu w01 3")
    write_file("kinds.csv", "".join(f"{word},{index // 12}\n" for index, word in enumerate(WORDS)))


@pytest.fixture(scope="module")
def backup_bytes(trained_workspace, tmp_path_factory):
    backup = trained_workspace.backup(tmp_path_factory.mktemp("backup") / "all.zip")
    return backup.path.read_bytes()


@pytest.mark.parametrize(
    ("command", "expected_text"),
    [
        ("log", "base/text@2, base/visual@2"),
        ("neighbours W01 --at base", "w01 at base/joint@1"),
        ("communities --at base --limit 1", " more"),
        ("diff input/visual base", "Words added (1): w00"),
        ("diff input/text base --word w00", "(inferred)"),
        ("diff input/text base", "--modalities text"),
        ("evaluate base --ratings pairs.txt --no-store", "Not in base (1): emu"),
        ("export base out.vec", "Wrote the 60 words of base/joint@1"),
        ("history w01 --at base/visual", "base/visual@2: change 0."),
        ("query", "neighbours.mutual  at word [k]"),
        ("query neighbours.within -p at=base -p word=w01 -p words=w02,W40", "w40"),
        ("prune --dry-run", "Would delete 5 versions"),
    ],
)
@pytest.mark.usefixtures("benchmark_files")
def test_command_without_json_prints_report(run_cli, command, expected_text):
    result = run_cli(*command.split())
    assert result.exit_code == 0
    assert expected_text in result.stdout


def test_neighbours_json_matches_exported_vectors(run_cli):
    assert run_cli("export", "base", "out.npz", "--json").json["words"] == 60
    with np.load("out.npz") as archive:
        expected = find_nearest_words(pd.DataFrame(archive["vectors"], archive["words"]), 3)
    rows = run_cli("neighbours", "w00", "--at", "base", "-k", 3, "--json").json
    assert [row["word"] for row in rows] == expected["w00"]
    assert set(rows[0]) == {"word", "rank", "cosine", "weight"}


def test_neighbours_json_with_other_spelling_reports_stored_word(run_cli):
    result = run_cli("neighbours", "W01", "--at", "base", "--json")
    assert len(result.json) == 10
    assert "'w01'" in result.stderr


def test_communities_json_covers_every_word(run_cli):
    communities = run_cli("communities", "--at", "base", "--json").json
    assert sum(community["size"] for community in communities) == 60


def test_diff_json_has_edge_counts_and_word_rows(run_cli):
    diff = run_cli("diff", "base/visual@0", "base/visual", "--json").json
    assert diff["edges_kept"] + diff["edges_added"] == 600
    assert set(diff["words"][0]) >= {"word", "change", "gained", "lost"}


def test_diff_at_min_overlap_succeeds(run_cli):
    assert run_cli("diff", "input/text", "input/text", "--min-overlap", 1).exit_code == 0


def test_diff_below_min_overlap_prints_json_and_exits_with_3(run_cli):
    result = run_cli("diff", "input/text", "input/visual", "--min-overlap", 0.99, "--json")
    assert result.exit_code == 3
    assert '"overlap"' in result.stdout
    assert "--min-overlap 0.99" in result.stderr


@pytest.mark.usefixtures("benchmark_files")
def test_evaluate_json_has_row_per_benchmark_and_metric(run_cli):
    options = "--ratings pairs.txt --categories kinds.csv --resamples 100 --no-store --json"
    rows = run_cli("evaluate", "base", *options.split()).json
    assert [(row["benchmark"], row["metric"], row["used"], row["total"]) for row in rows] == [
        ("pairs", "spearman", 4, 5),
        ("kinds", "f_score", 60, 60),
        ("kinds", "purity", 60, 60),
    ]


def test_query_with_unknown_listed_word_reports_it_on_stderr(run_cli):
    command = "query neighbours.within -p at=base -p word=w01 -p words=w02,emu --json"
    result = run_cli(*command.split())
    assert [row["word"] for row in result.json] == ["w02"]
    assert "not found (1): emu" in result.stderr


def test_cypher_parameters_are_typed_except_words(run_cli):
    options = [
        "-p",
        "word=007",
        "-p",
        "words=1984",
        "-p",
        "k=3",
        "-p",
        "at=base",
        "-p",
        "x=[1.5]",
        "--json",
    ]
    result = run_cli("cypher", "RETURN [$word, $words, $k, $at, $x, 0.0 / 0] AS all", *options)
    assert result.json == [{"all": ["007", "1984", 3, "base", [1.5], None]}]


def test_server_status_json_reports_running(run_cli):
    assert run_cli("server", "status", "--json").json["running"] is True


@pytest.mark.parametrize("command", FILE_WRITING_COMMANDS)
def test_output_over_another_kind_of_file_requires_force(
    run_cli, backup_bytes, write_file, command
):
    arguments = command.split()
    other_contents = [b"word,rating\nowl,7\n", *([] if "backup" in command else [backup_bytes])]
    for content in other_contents:
        path = write_file(arguments[-1], content)
        assert "--force" in run_cli(*arguments).exit_code
        assert path.read_bytes() == content
    assert run_cli(*arguments, "--force").exit_code == 0
    assert path.read_bytes() not in other_contents
    assert run_cli(*arguments).exit_code == 0
    assert list(path.parent.iterdir()) == [path]
