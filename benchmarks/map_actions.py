"""Time the gestures and the controls of a map that a page displays."""

from collections.abc import Callable
from functools import partial

import numpy as np
from browser import wait_until_drawn
from measurement import measure_seconds, print_row
from playwright.sync_api import Page

_LASSO_VERTEX_COUNT = 40
_LASSO_RADIUS_PIXELS = 150
_RECORD_GESTURE_FRAME_TIMES = """async gesture => {
    const { plot } = await import("/static/word_map.js");
    plot.setViewport(plot.computeFit());
    const times = [];
    for (let frame = 0; frame <= 120; frame++) {
        if (gesture === "pan") plot.panBy(4 * Math.cos(frame / 10), 4 * Math.sin(frame / 10));
        else plot.zoomBy(1.04);
        await new Promise(requestAnimationFrame);
        times.push(performance.now());
    }
    plot.setViewport(plot.computeFit());
    return times;
}"""
_RECORD_PLAY_FRAME_TIMES = """async () => {
    const { plot } = await import("/static/word_map.js");
    const { ANIMATION_DURATION_MS } = await import("/static/page.js");
    const button = document.getElementById("play");
    const transitions = [];
    const isAnimating = () => performance.now() < transitions.at(-1)?.[0] + ANIMATION_DURATION_MS;
    button.click();
    while (button.textContent !== "Play" || isAnimating()) {
        const { points } = plot;
        await new Promise(requestAnimationFrame);
        if (points !== plot.points) transitions.push([performance.now()]);
        else if (isAnimating()) transitions.at(-1).push(performance.now());
    }
    return transitions;
}"""


def report_frames(page: Page) -> None:
    """Print the intervals between frames, while the whole map is panned and zoomed."""
    print_row("Interval between the map's frames", "Median (ms)", "95th percentile (ms)")
    for gesture in ("pan", "zoom"):
        _print_intervals(gesture, np.diff(page.evaluate(_RECORD_GESTURE_FRAME_TIMES, gesture)))


def report_controls(page: Page, attribute_names: list[str]) -> None:
    """Print the time from each use of a control until its result is drawn."""

    def measure_update(action: Callable[[], object]) -> float:
        return measure_seconds(lambda: (action(), wait_until_drawn(page)))

    def measure_selection(action: Callable[[], object]) -> float:
        seconds = measure_update(action)
        measure_update(partial(page.dispatch_event, "#clear-selection", "click"))
        page.wait_for_timeout(1000)  # The viewport is animated.
        return seconds

    def measure_lasso() -> float:
        _drag_lasso(page)
        return measure_selection(page.mouse.up)

    def measure_colour(colour: str) -> float:
        measure_update(partial(page.select_option, "#colour", "community"))
        return measure_update(partial(page.select_option, "#colour", colour))

    measurements = {
        "choose a community": partial(
            measure_selection, partial(page.dispatch_event, "#entry-0", "click")
        ),
        "lasso": measure_lasso,
        **{
            f"colour by {name}": partial(measure_colour, f"attribute:{name}")
            for name in attribute_names
        },
        "colour by movement": partial(measure_colour, "movement"),
    }
    print_row("Control", "First (s)", "Repeated (s)")
    for name, measure in measurements.items():
        print_row(name, measure(), float(np.median([measure() for _ in range(3)])))


def report_play(page: Page, title: str) -> None:
    """Play all steps twice, and print the times and the frame intervals of the transitions."""
    frame_times: list[list[float]] = []

    def play_steps() -> None:
        frame_times[:] = page.evaluate(_RECORD_PLAY_FRAME_TIMES)

    print_row(f"{title}: first, repeated (s)", *(measure_seconds(play_steps) for _ in range(2)))
    intervals = np.concatenate([np.diff(times) for times in frame_times])
    _print_intervals(f"{title}: median, 95th percentile of frames (ms)", intervals)


def _print_intervals(title: str, intervals: np.ndarray) -> None:
    print_row(title, *np.percentile(intervals, (50, 95)).tolist())


def _drag_lasso(page: Page) -> None:
    """Drag a circle around the centre of the map, without releasing the mouse button."""
    page.click("#lasso")
    box = page.locator("canvas").bounding_box()
    centre = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    for index, angle in enumerate(np.linspace(0, 2 * np.pi, _LASSO_VERTEX_COUNT)):
        page.mouse.move(*centre + _LASSO_RADIUS_PIXELS * np.array([np.cos(angle), np.sin(angle)]))
        if not index:
            page.mouse.down()
