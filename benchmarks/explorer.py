"""Time the explorer until Chromium has drawn each view, and its map beside two other tools.

The part `views` writes a screenshot of each view to build/views, and copies those that the docs
show to docs/. The part `map` times the map's controls at 200,000 words.
"""

import argparse
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from browser import load_view, open_page
from map_actions import report_controls, report_frames, report_play
from map_peers import report_peers
from map_workspace import STEP_REFS, build_large_run
from measurement import DATA_DIRECTORY_HELP, measure_seconds, print_row
from playwright.sync_api import Page
from workspaces import open_temporary_workspace

from wordstrata import HMSGE, Workspace
from wordstrata.demo.pipeline import run_demo

_PARTS = ("views", "map", "peers")
_REPOSITORY_DIRECTORY = Path(__file__).parents[1]
_SCREENSHOT_DIRECTORY = _REPOSITORY_DIRECTORY / "build/views"
_DOCS_IMAGE_SOURCES = {"word.png": "demo-word.png", "map.png": "concepts-map.png"}


def report_views(workspace: Workspace, page: Page, title: str, paths: dict[str, str]) -> None:
    """Print the first and the repeated load time of each of `paths`, and the last map's frames."""
    print_row(title, "First (s)", "Repeated (s)")
    with workspace.explore(0) as server:
        for name, path in paths.items():
            load_path = partial(load_view, page, server, path)
            print_row(name, measure_seconds(load_path), measure_seconds(load_path, 3))
            page.screenshot(path=_SCREENSHOT_DIRECTORY / f"{title}-{name}.png", full_page=True)
        report_frames(page)


def list_view_paths(run: str, word_argument: str = "") -> dict[str, str]:
    """Return the path and the query string of each view of `run`, with the maps last."""
    return {
        "word": f"/word?run={run}&{word_argument}",
        **{view: f"/{view}?run={run}" for view in ("diff", "runs", "cypher", "map")},
        "movement": f"/map?at={run}/visual&colour=movement",
    }


def report_small_workspaces(page: Page, concepts_directory: Path) -> None:
    """Time every view of the demo and of the concepts, and update the images of the docs."""
    with open_temporary_workspace() as (workspace, _):
        run_demo(workspace)
        report_views(workspace, page, "demo", list_view_paths("demo", "word=owl"))
    with open_temporary_workspace() as (workspace, _):
        for name in ("definitions", "visual"):
            workspace.ingest(concepts_directory / f"{name}.npz", name)
        workspace.train(HMSGE(), "base", keep="final")
        report_views(workspace, page, "concepts", list_view_paths("base"))
    for name, source_name in _DOCS_IMAGE_SOURCES.items():
        shutil.copyfile(_SCREENSHOT_DIRECTORY / source_name, _REPOSITORY_DIRECTORY / "docs" / name)


def report_large_map(page: Page, workspace_directory: Path) -> None:
    """Time the controls and then Play. Each has a new connection, and so the caches are empty."""
    path = f"/map?at={STEP_REFS[-1]}"
    with Workspace(workspace_directory) as workspace, workspace.explore(0) as server:
        load_map = partial(load_view, page, server, path)
        print_row("synthetic", "First (s)", "Repeated (s)")
        print_row("map", measure_seconds(load_map), measure_seconds(load_map, 3))
        report_frames(page)
        report_controls(page, ["rating", "topic"])
        page.screenshot(path=_SCREENSHOT_DIRECTORY / "synthetic-movement.png")
    with Workspace(workspace_directory) as workspace, workspace.explore(0) as server:
        load_view(page, server, path)
        report_play(page, f"Play of {len(STEP_REFS)} steps")
        load_view(page, server, f"{path}&colour=movement")
        report_play(page, "Then with movement")


@contextmanager
def open_large_workspace(directory: Path | None) -> Iterator[tuple[Workspace, Path]]:
    """Yield the workspace of `build_large_run` and its directory, building it if there is none."""
    with TemporaryDirectory() as temporary_directory:
        directory = directory or Path(temporary_directory, "workspace")
        is_built = directory.exists()
        with Workspace(directory) as workspace:
            try:
                if not is_built:
                    build_large_run(workspace)
                yield workspace, directory
            finally:
                workspace.server_stop()


def parse_arguments() -> argparse.Namespace:
    """Parse the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_DIRECTORY_HELP)
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument(
        "--workspace", type=Path, help="the large workspace, which is built if it does not exist"
    )
    parser.add_argument(
        "--peer-words",
        type=int,
        nargs="+",
        default=[5_000, 20_000, 200_000],
        help="the sizes to compare, of which the first fills the peers' caches",
    )
    parser.add_argument(
        "--peer-timeout", type=float, default=300, help="the limit of a peer's job, in seconds"
    )
    return parser.parse_args()


def main() -> None:
    """Run the benchmark."""
    arguments = parse_arguments()
    with open_page() as page:
        if "views" in arguments.parts:
            report_small_workspaces(page, arguments.data / "concepts")
        if {"map", "peers"}.isdisjoint(arguments.parts):
            return
        with open_large_workspace(arguments.workspace) as (workspace, directory):
            if "map" in arguments.parts:
                report_large_map(page, directory)
            if "peers" not in arguments.parts:
                return
            before, after = map(workspace.vectors, STEP_REFS[-2:])
        for word_count in arguments.peer_words:
            words = before.sample(word_count, random_state=0).index
            report_peers(page, before.loc[words], after.loc[words], arguments.peer_timeout)


if __name__ == "__main__":
    main()
