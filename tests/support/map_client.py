"""Extract values from the pages of the explorer's Map view."""

import base64
import json
import re

import numpy as np

from support.explorer_client import find_unescaped

_READ_PLOT_SCRIPT = """async () => {
    const { plot } = await import("/static/word_map.js");
    plot.drawFrame();
    const { points: { words }, screenX, screenY, width, height, viewport } = plot;
    const isVisible = (_, index) => screenX[index] > 0 && screenX[index] < width
        && screenY[index] > 0 && screenY[index] < height;
    const entries = words.map((word, index) => [word, screenX[index]]).filter(isVisible);
    const labels = plot.labels.boxes.map(box => ({ ...box, word: words[box.index] }));
    return { viewport, labels, visibleWords: Object.fromEntries(entries) };
}"""


def read_map_state(page_text):
    """Return the state that the page passes to its script."""
    return json.loads(find_unescaped(r"data-state='(.*?)'", page_text)[0])


def read_points(client, arguments):
    """Return the position of each word on the map of the query string `arguments`."""
    points = client.get(read_map_state(client.get(f"/map?{arguments}").text)["pointsUrl"]).json
    x, y = (np.frombuffer(base64.b64decode(points[axis]), "<f4").tolist() for axis in "xy")
    return dict(zip(points["words"], zip(x, y, strict=True), strict=True))


def read_key(page_text):
    """Return the text of each key entry's count, by its label."""
    labels = find_unescaped(r'id="entry-.*?class="label">(.*?)</span>', page_text)
    counts = find_unescaped(r'id="entry-.*?class="number muted">(.*?)</span>', page_text)
    return dict(zip(labels, counts, strict=True))


def read_listed_words(page_text):
    """Return the words of the list, in order."""
    plain_text = re.sub("<wbr>|</?small[^>]*>", "", page_text)
    return find_unescaped(r'<a id="word-\d+"[^>]*>(.*?)</a>', plain_text)


def read_plot(page):
    """Return a browser page's `viewport`, `labels`, and the x pixel of its `visibleWords`."""
    page.wait_for_selector("canvas[aria-busy=false]")
    return page.evaluate(_READ_PLOT_SCRIPT)


def are_overlapping(label, other_label):
    """Return whether two of the `labels` of `read_plot` intersect."""
    return all(
        label[start] < other_label[start] + other_label[length]
        and other_label[start] < label[start] + label[length]
        for start, length in (("left", "width"), ("top", "height"))
    )
