"""A damaged backup is refused before anything is created or written."""

import hashlib
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.paths import DATA_DIRECTORY
from wordstrata import InputError, Workspace
from wordstrata.graphstore.archive import Archive, write_archive
from wordstrata.graphstore.hashes import hash_components

RETAINED_REFS = ("input/text@0", "base/joint@0", "fixed/joint@0", "net/joint@0")
CHECKPOINT_MEMBER = "net/joint@0/checkpoint/0.bias.npy"
DIRECTORY_ENTRY_HEADER_BYTES = 46


def transform_array(function):
    def transform_content(content):
        np.save(stream := io.BytesIO(), function(np.load(io.BytesIO(content))))
        return stream.getvalue()

    return transform_content


def replace_bytes(old, new):
    return lambda content: content.replace(old, new)


def remove_member(content):
    return None


DAMAGE_BY_NAME = {
    "other vectors": ("input/text@0/vectors.npy", transform_array(np.negative)),
    "other words": ("input/text@0/words.json", replace_bytes(b"owl", b"yak")),
    "numbers as words": ("input/text@0/words.json", lambda _: b"[1, 2, 3, 4, 5]"),
    "NaN weights": ("base/joint@0/weights.npy", transform_array(lambda array: array * np.nan)),
    "float targets": ("base/joint@0/targets.npy", transform_array(lambda array: array + 0.0)),
    "unknown targets": ("base/joint@0/targets.npy", transform_array(lambda array: array + 5)),
    "text communities": (
        "base/joint@0/communities.npy",
        transform_array(lambda array: array.astype(str)),
    ),
    "truncated array header": ("base/joint@0/cosines.npy", replace_bytes(b"), }", b"    ")),
    "unknown edited word": ("fixed/joint@0/edits.json", replace_bytes(b"owl", b"yak")),
    "unknown edit kind": ("fixed/joint@0/edits.json", lambda _: b'[[["hawk", "owl"], "merge"]]'),
    "zero words": ("store.json", replace_bytes(b'"words": 5', b'"words": 0')),
    "missing array": ("base/joint@0/inferred.npy", remove_member),
}


def build_small_format_5_backup():
    """Return the format 5 fixture with only `RETAINED_REFS`, which is faster to read."""
    with (
        zipfile.ZipFile(DATA_DIRECTORY / "format_5.backup") as source,
        zipfile.ZipFile(stream := io.BytesIO(), "w") as target,
    ):
        for entry in source.infolist():
            if entry.filename.startswith(RETAINED_REFS):
                target.writestr(entry, source.read(entry))
        index = json.loads(source.read("store.json"))
        index["nodes"] = [
            node
            for node in index["nodes"]
            if "GraphVersion" not in node["labels"] or node["properties"]["ref"] in RETAINED_REFS
        ]
        keys = {node["key"] for node in index["nodes"]}
        for node in index["nodes"]:
            node["links"] = [link for link in node["links"] if link["to"] in keys]
        target.writestr("store.json", json.dumps(index), zipfile.ZIP_DEFLATED)
    return stream.getvalue()


@pytest.fixture(scope="module", params=[5, 6], ids="format {}".format)
def backup_bytes(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("backup") / "format_5.zip"
    path.write_bytes(build_small_format_5_backup())
    archive = Archive.open(path)
    assert set(archive) == set(RETAINED_REFS)
    if request.param == 5:
        return path.read_bytes()
    write_archive(stream := io.BytesIO(), archive.nodes, archive.values())
    return stream.getvalue()


def rewrite_member(backup_bytes, name, transform, *, update_manifest=False):
    with zipfile.ZipFile(io.BytesIO(backup_bytes)) as zip_file:
        members = {member: zip_file.read(member) for member in zip_file.namelist()}
    members[name] = transform(members[name])
    if update_manifest and "manifest.json" in members and members[name]:
        digest = {name: hashlib.sha256(members[name]).hexdigest()}
        members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]) | digest)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as zip_file:
        for member, content in members.items():
            if content is not None:
                zip_file.writestr(member, content)
    return stream.getvalue()


def summarise_archive(path):
    archive = Archive.open(path)
    return archive.nodes, [
        (content.graph.compute_hash(), hash_components(content), content.graph.counts is None)
        for content in archive.values()
    ]


def assert_restore_refused(path, workspace_directory, message):
    with pytest.raises(InputError, match=message):
        Workspace(workspace_directory).restore(path)
    assert not workspace_directory.exists()


@pytest.mark.parametrize("update_manifest", [False, True])
@pytest.mark.parametrize("damage", DAMAGE_BY_NAME)
def test_restore_with_invalid_member_creates_nothing(
    backup_bytes, write_file, tmp_path, damage, update_manifest
):
    content = rewrite_member(backup_bytes, *DAMAGE_BY_NAME[damage], update_manifest=update_manifest)
    assert_restore_refused(write_file("damaged.zip", content), tmp_path / "new", "is damaged")


def test_restore_with_truncated_file_creates_nothing(backup_bytes, write_file, tmp_path):
    path = write_file("truncated.zip", backup_bytes[:-100])
    assert_restore_refused(path, tmp_path / "new", "is damaged")


def test_restore_with_overwritten_array_bytes_creates_nothing(backup_bytes, write_file, tmp_path):
    start = backup_bytes.index(b"vectors.npy") + 150  # Beyond the 128-byte header of the array.
    path = write_file("damaged.zip", backup_bytes[:start] + b"!!!!" + backup_bytes[start + 4 :])
    assert_restore_refused(path, tmp_path / "new", "is damaged")


def test_restore_with_later_format_creates_nothing(tmp_path):
    with zipfile.ZipFile(tmp_path / "later.zip", "w") as zip_file:
        zip_file.writestr("store.json", '{"format": 99}')
    assert_restore_refused(tmp_path / "later.zip", tmp_path / "new", "Upgrade Wordstrata")


def test_restore_with_missing_file_creates_nothing(tmp_path):
    assert_restore_refused(tmp_path / "absent.zip", tmp_path / "new", "No such file")


@pytest.mark.parametrize("backup_bytes", [6], indirect=True)
@pytest.mark.parametrize(
    ("name", "transform"),
    [
        (CHECKPOINT_MEMBER, remove_member),
        (CHECKPOINT_MEMBER, transform_array(lambda array: array + 1)),
        ("base/joint@0/weights.npy", transform_array(lambda array: array / 2)),
        ("store.json", replace_bytes(b"bird", b"fish")),
        ("manifest.json", remove_member),
    ],
)
def test_open_with_valid_but_different_member_fails_manifest_check(
    backup_bytes, write_file, name, transform
):
    path = write_file("a.zip", rewrite_member(backup_bytes, name, transform))
    with pytest.raises(InputError, match=f"is damaged.*{name}"):
        Archive.open(path, allow_modified=True)


def test_open_with_flipped_bit_is_refused_or_reads_equal_content(backup_bytes, write_file):
    expected = summarise_archive(write_file("intact.zip", backup_bytes))
    name_start = backup_bytes.rindex(CHECKPOINT_MEMBER.encode())  # In the central directory.
    entry_positions = st.integers(
        name_start - DIRECTORY_ENTRY_HEADER_BYTES, name_start + len(CHECKPOINT_MEMBER)
    )

    @settings(max_examples=150)
    @given(entry_positions | st.integers(0, len(backup_bytes) - 1), st.integers(0, 7))
    def check_flipped_bit(position, bit):
        content = bytearray(backup_bytes)
        content[position] ^= 1 << bit
        try:
            actual = summarise_archive(write_file("flipped.zip", content))
        except InputError:
            return
        assert actual == expected

    check_flipped_bit()
