"""The explorer's views in headless Chromium, on a real store."""

import io
import json
import math
import re
import subprocess
import sys
from itertools import combinations, starmap
from urllib.parse import urlencode, urlsplit

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from support.explorer_client import create_client, find_unescaped, parse_arguments, read_drawing
from support.http_client import send_authenticated_get
from support.map_client import (
    are_overlapping,
    read_key,
    read_listed_words,
    read_map_state,
    read_plot,
    read_points,
)
from support.samples import WORDS, make_features
from wordstrata import HMSGE, SkipGram
from wordstrata.explorer.views import cypher_console

MARKUP_WORD = "<img src=x onerror=alert(1)>'\"</script>&#"
MARKUP_PREFIX = MARKUP_WORD[:28]
READ_NODES_SCRIPT = "container => container._cyreg.cy.nodes().map(node => node.data())"


@pytest.fixture(scope="module")
def scored_workspace(module_workspace, neo4j_server, tmp_path_factory):
    """A run of each kind. w03 is renamed to `MARKUP_WORD`, and w01 has a thumbnail.

    `final` kept only its final versions, `pruned` was pruned, and `sg` is skip-gram. `linked`
    (w01, w40) and `cut` (w01 and its nearest neighbour) are edits of `final`, and `merged` joins
    them. `base` is the latest run, and has scores.
    """
    directory = tmp_path_factory.mktemp("scores")
    for modality, vectors in make_features().items():
        vectors[MARKUP_WORD] = vectors.pop("w03")
        module_workspace.ingest(vectors, modality)
    small_method = HMSGE(dimensions=8, iterations=2, joint_iterations=1)
    module_workspace.train(small_method, "final", keep="final")
    module_workspace.train(small_method, "pruned", seed=1)
    module_workspace.prune("pruned")
    (directory / "corpus.txt").write_text(f"{' '.join(WORDS)}\n" * 10)
    skipgram = SkipGram(dimensions=8, epochs=1, threads=1)
    module_workspace.train(skipgram, "sg", corpus=directory / "corpus.txt")
    nearest_word = module_workspace.neighbours("w01", "final")["word"][0]
    module_workspace.edge_link("w01", "w40", at="final", tag="linked")
    module_workspace.edge_cut("w01", nearest_word, at="final", tag="cut")
    module_workspace.merge("linked", "cut", tag="merged", message="Both corrections")
    module_workspace.train(HMSGE(iterations=2), "base")
    ratings_path = directory / "ratings.csv"
    ratings_path.write_text("w01,w02,5\nw01,w40,1\nw02,w20,2\n")
    module_workspace.evaluate("base", ratings=ratings_path, history=True)
    Image.new("RGB", (8, 8)).save(thumbnail := io.BytesIO(), "JPEG")
    neo4j_server.run_query(
        "MATCH (m:Meaning {word: 'w01'}) SET m.thumbnail = $jpeg", jpeg=thumbnail.getvalue()
    )
    return module_workspace


@pytest.fixture(scope="module")
def explorer(scored_workspace):
    with scored_workspace.explore(0) as explorer:
        yield explorer


@pytest.fixture(scope="module")
def client(scored_workspace):
    return create_client(scored_workspace)


@pytest.fixture(scope="module")
def monitored_page(browser, explorer):
    """An authenticated page, and the list of its script errors, dialogs and external requests."""
    violations = []

    def record_dialog(dialog):
        violations.append(dialog)
        dialog.dismiss()

    def record_external_request(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1"):
            violations.append(request)

    with browser.new_page(base_url=explorer.url, reduced_motion="reduce") as page:
        page.on("pageerror", lambda error: violations.append(error))
        page.on("dialog", record_dialog)
        page.on("request", record_external_request)
        page.goto(explorer.url)
        yield page, violations


@pytest.fixture
def page(monitored_page):
    """The shared page. A test first navigates it, and fails if it records a violation."""
    page, violations = monitored_page
    yield page
    test_violations = violations.copy()
    violations.clear()
    assert not test_violations


def locate_neighbour_links(page, graph_name):
    return page.locator(f"#rows-{graph_name} a.neighbour")


def submit_cypher(page, text):
    page.get_by_label("Cypher").fill(text)
    page.keyboard.press("Control+Enter")


def test_word_view_after_keyboard_search_lists_and_draws_neighbours(
    page, explorer, scored_workspace
):
    page.goto(explorer.url)
    assert "token" not in page.url
    page.get_by_label("Word").fill(" W1")
    expect(page.locator("#words option")).to_have_count(10)
    page.get_by_label("Word").fill(" W01 ")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    for graph_name in ("text", "visual", "joint"):
        expected_words = scored_workspace.neighbours("w01", f"base/{graph_name}")["word"].tolist()
        expect(locate_neighbour_links(page, graph_name)).to_have_text(expected_words)
    page.wait_for_load_state()
    nodes = page.locator(".graph").last.evaluate(READ_NODES_SCRIPT)
    assert len(nodes) == 11
    assert nodes[0]["thumbnail"].startswith("data:image/jpeg")


def test_word_view_after_moving_slider_keeps_step_across_navigation(page, scored_workspace):
    page.goto("/word?word=w01")
    page.get_by_label("Step").press("Home")
    expect(page.locator("#rows-joint")).to_contain_text("later step")
    page.get_by_label("Step").press("ArrowRight")
    expect(page.locator("#title-text")).to_contain_text("base/text@0")
    page.reload()
    expected_words = scored_workspace.neighbours("w01", "base/text@0")["word"].tolist()
    expect(locate_neighbour_links(page, "text")).to_have_text(expected_words)
    locate_neighbour_links(page, "text").first.press("Enter")
    expect(page.locator("h1")).to_have_text(expected_words[0])
    expect(page.locator("#title-text")).to_contain_text("base/text@0")
    page.get_by_label("Word").fill("w20")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("w20")
    expect(page.locator("#title-text")).to_contain_text("base/text@0")

    page.locator("[name=run]").select_option("sg")  # It has fewer steps than `base`.
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#title-joint")).to_contain_text("sg/joint@0")
    page.go_back()
    expect(page.locator("#title-text")).to_contain_text("base/text@0")
    expect(page.locator("[name=run]")).to_have_value("base")


def test_word_view_on_click_explains_edge_and_opens_node(page):
    page.goto("/word?word=w20")
    container = page.locator(".graph").first
    word, position = container.evaluate(
        """container => {
            const node = container._cyreg.cy.nodes()[1];
            return [node.data("label"), node.renderedPosition()];
        }"""
    )
    other_word, edge_position = container.evaluate(
        """container => {
            const edge = container._cyreg.cy.edges().last();
            const [from, to] = [edge.renderedSourceEndpoint(), edge.renderedTargetEndpoint()];
            const position = {x: (from.x + 3 * to.x) / 4, y: (from.y + 3 * to.y) / 4};
            return [edge.target().id().replace("node ", ""), position];
        }"""
    )
    container.click(position=edge_position)
    expect(page.get_by_role("dialog")).to_contain_text(f"Why w20 and {other_word}?")
    page.goto("/word?word=w20")
    container.click(position=position)
    expect(page.locator("h1")).to_have_text(word)


def test_word_view_with_word_missing_from_modality_names_version(client):
    page_text = client.get("/word?word=w00&step=0").text
    assert "input/visual@0 has no word &#39;w00&#39;" in page_text
    assert len(read_drawing(page_text, "rows-text")["nodes"]) == 11


@pytest.mark.parametrize(
    ("arguments", "refs"),
    [
        ("run=final", ["final/text", "final/visual", "final/joint"]),
        ("run=pruned&step=1", ["pruned/text", "pruned/visual"]),
        ("run=sg", ["sg/joint"]),
        ("run=merged", ["final/text", "final/visual", "merged/joint"]),
        ("run=+base/joint~1", ["base/text", "base/visual", "base/joint~1"]),
        ("at=base/text@0", ["base/text@0", "base/visual@0"]),
        ("run=input", ["input/text", "input/visual"]),
    ],
)
def test_word_view_of_run_draws_its_stored_neighbours(client, scored_workspace, arguments, refs):
    page_text = client.get(f"/word?word=w01&{arguments}").text
    assert page_text.count('"isCentre": true') == len(refs)
    for ref in refs:
        neighbours = scored_workspace.neighbours("w01", ref)
        graph_name = neighbours.attrs["ref"].partition("/")[2].partition("@")[0]
        edges = read_drawing(page_text, f"rows-{graph_name}")["edges"]
        drawn_edges = [edge[1:3] for edge in edges if edge[2] is not None]
        assert drawn_edges == neighbours[["word", "cosine"]].to_numpy().tolist()


def test_word_view_of_merge_shows_pending_edits_and_message(client):
    page_text = client.get("/word?word=w01&run=merged").text
    edges = read_drawing(page_text, "rows-joint")["edges"]
    assert [edge[3]["kind"] for edge in edges if edge[2] is not None] == ["cut", *[None] * 9]
    assert find_unescaped(r">(\w+), pending<", page_text) == ["cut", "link"]
    assert "Merge of linked/joint@0 and cut/joint@0" in page_text
    assert "Both corrections" in page_text


@pytest.mark.parametrize(
    ("url", "argument", "expected_value"),
    [
        ("/word?word=59&step=1", "word", "w59"),
        ("/word?run=bsae&word=w01", "run", "base"),
        ("/diff?before=input/txet&word=w01", "before", "input/text"),
    ],
)
def test_view_with_typo_has_form_and_links_to_suggestion(client, url, argument, expected_value):
    page_text = client.get(url).text
    assert f'name="{argument}" value="{parse_arguments(url)[argument]}"' in page_text
    suggested_url = find_unescaped(r'class="suggestions">.*?href="(.*?)"', page_text)[0]
    expected_arguments = parse_arguments(url) | {argument: expected_value}
    assert parse_arguments(suggested_url).items() >= expected_arguments.items()


def test_word_view_lists_every_use_of_its_queries(client):
    page_text = client.get("/word?word=W01&step=1").text
    links = map(parse_arguments, find_unescaped(r'href="(/cypher[^"]*go=1)"', page_text))
    parameter_sets = [
        json.loads(link["parameters"]) for link in links if link["query"] == "neighbours.graph"
    ]
    assert parameter_sets == [
        {"k": 10, "at": f"{run}/{graph_name}@0", "word": "w01"}
        for run in ("base", "input")
        for graph_name in ("text", "visual")
    ]


def test_explanation_panel_opens_by_key_and_follows_history(page, scored_workspace):
    page.goto("/word?word=w01")
    panel = page.get_by_role("dialog")
    cosine_link = page.locator("#rows-joint .cosine").first
    cosine_link.press("Enter")
    word2 = scored_workspace.neighbours("w01", "base")["word"][0]
    explanation = scored_workspace.explain("w01", word2, "base")
    expect(panel.locator(".figures td:nth-child(2)")).to_have_text(
        [f"{explanation.cosine:.4f}"]
        + [
            f"{figures['cosine']:.4f}"
            for modality in explanation.modalities.values()
            for figures in (modality, modality["learnt"])
        ]
    )
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    expect(cosine_link).to_be_focused()
    page.go_back()
    page.reload()
    expect(panel).to_contain_text(f"Why w01 and {word2}?")


def test_marks_survive_navigation_and_download_as_pairs_file(page):
    page.goto("/word?word=w01")
    cut_button = page.locator("#cut-joint-1")
    cut_button.press("Enter")
    expect(cut_button).to_have_attribute("aria-pressed", "true")
    expect(cut_button).to_be_focused()
    page.get_by_label("Pair w01 with").fill("w400")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Use w40").click()
    expect(page.locator("#marks .download")).to_have_count(2)
    page.locator("header").get_by_role("link", name="Word").click()
    with page.expect_download() as download_info:
        page.get_by_role("link", name="Download links").click()
    assert download_info.value.path().read_text() == '"word","word2"\n"w01","w40"\n'
    expect(page.locator("#marks pre")).to_contain_text(download_info.value.suggested_filename)


def test_word_view_at_phone_width_with_long_word_does_not_overflow(page):
    arguments = {"word": "w01", "marks": json.dumps([["cut", "w01", "x" * 300]])}
    arguments |= {"explain_word": "w01", "explain_word2": MARKUP_WORD, "explain_at": "base"}
    default_size = page.viewport_size
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"/word?{urlencode(arguments)}")
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP_WORD)
    widths = page.locator("html, dialog").evaluate_all("all => all.map(item => item.scrollWidth)")
    page.set_viewport_size(default_size)
    assert widths == [390, 390]
    assert not page.locator("img").count()


@pytest.mark.parametrize(
    ("path", "arguments"),
    [
        ("/word", {"word": MARKUP_WORD}),
        ("/diff", {"word": MARKUP_WORD, "before": "input/text", "after": "base"}),
        ("/map", {"word": MARKUP_WORD}),
        (
            "/cypher",
            {
                "text": "MATCH (m:Meaning {word: $word}) RETURN m, m.word",
                "parameters": json.dumps({"word": MARKUP_WORD}),
            },
        ),
        ("/runs", {"run": MARKUP_PREFIX}),
    ],
    ids=["word", "diff", "map", "cypher", "runs"],
)
def test_view_with_markup_in_word_escapes_it(page, path, arguments):
    page.goto(f"{path}?{urlencode(arguments)}")
    expect(page.locator("body")).to_contain_text(MARKUP_PREFIX)
    assert not page.locator("img").count()


def test_diff_report_with_markup_in_word_escapes_it(page, scored_workspace, tmp_path):
    scored_workspace.diff("input/text", "base", html=tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("body")).to_contain_text(MARKUP_PREFIX)
    assert not page.locator("img").count()


def test_diff_view_for_selected_versions_pages_words_and_explains_them(page, scored_workspace):
    page.goto("/diff?offset=20")
    page.get_by_label("Before").select_option("input/text@0")
    page.get_by_role("button", name="Compare").click()
    diff = scored_workspace.diff("input/text", "base/visual")
    word_links = page.locator(".changes th a")
    expect(word_links).to_have_text(diff.changed["word"][:20].tolist())
    expect(page.locator(".metrics")).to_contain_text(f"{diff.overlap:.1%}")
    expect(page.locator(".flows path")).to_have_count(len(diff.flows))
    is_overflowing = page.locator(".scrollable:has(.flows)").evaluate(
        "element => (element.style.width = '340px', element.scrollWidth > element.clientWidth)"
    )
    assert not is_overflowing
    page.get_by_role("link", name="Next").click()
    rows = diff.changed[20:40]
    expect(word_links).to_have_text(rows["word"].tolist())
    expect(page.locator(".changes .gained")).to_have_count(sum(map(len, rows["gained"])))
    page.wait_for_load_state()
    word_links.first.press("Enter")
    word, word2 = rows["word"].iloc[0], rows["gained"].iloc[0][0]
    expect(page.get_by_role("dialog")).to_contain_text(f"Why {word} and {word2}?")
    assert parse_arguments(page.url)["explain_before"] == "input/text@0"


def test_diff_view_and_report_with_other_words_show_shared_overlap(
    client, scored_workspace, tmp_path
):
    diff = scored_workspace.diff("input/visual", "base", html=tmp_path / "report.html")
    expected_html = f"among the shared words</dt><dd>{diff.shared_overlap:.1%}<"
    assert expected_html in (tmp_path / "report.html").read_text("utf-8")
    page_text = client.get("/diff?before=input/visual&after=base&word=w00").text
    assert expected_html in page_text
    assert "but not in input/visual@0" in page_text


@pytest.mark.parametrize(
    ("arguments", "expected_title"),
    [
        ("run=merged", "linked/joint@0 → merged/joint@0"),
        ("run=final", "input/visual@0 → final/visual@2"),
        ("after=base/text@1", "base/text@0 → base/text@1"),
    ],
)
def test_diff_view_without_before_starts_at_ancestor(client, arguments, expected_title):
    assert f"<h1>{expected_title}" in client.get(f"/diff?{arguments}").text


def test_diff_view_after_write_by_another_client_is_not_stale(explorer, neo4j_server):
    def request_page():
        return send_authenticated_get(explorer.url, "/diff").body

    page_text = request_page()
    assert request_page() == page_text
    neo4j_server.run_query("MATCH (c:MeaningCommunity) SET c.label = '¤' + c.label")
    modified_text = request_page()
    neo4j_server.run_query("MATCH (c:MeaningCommunity) SET c.label = substring(c.label, 1)")
    assert "¤" in modified_text


def test_map_view_on_anchor_moves_only_words_with_new_neighbours(client, scored_workspace):
    anchor_positions = read_points(client, "at=base/text")
    positions = read_points(client, "at=base/text@0&anchor=base/text")
    word_changes = scored_workspace.diff("base/text", "base/text@0").words
    changed_words = set(word_changes.loc[word_changes["gained"].map(len) > 0, "word"])
    moved_words = {
        word for word in positions if math.dist(positions[word], anchor_positions[word]) > 1e-5
    }
    assert moved_words
    assert moved_words <= changed_words


@pytest.mark.parametrize(
    ("arguments", "expected_refs"),
    [
        ("at=base/text", ["input/text@0", "base/text@0", "base/text@1", "base/text@2"]),
        ("run=base&step=1&since=input/visual", ["input/visual@0", "base/visual@0"]),
        ("at=final/text", ["input/text@0", "final/text@2"]),
        ("at=pruned/text", ["input/text@0", "pruned/text@2"]),
        ("at=merged", ["linked/joint@0", "merged/joint@0"]),
        ("at=sg&since=base", ["base/joint@1", "sg/joint@0"]),
    ],
)
def test_map_view_coloured_by_movement_ranks_words_as_diff_does(
    client, scored_workspace, arguments, expected_refs
):
    page_text = client.get(f"/map?colour=movement&{arguments}").text
    if "since" not in arguments:
        assert read_map_state(page_text)["timeline"]["refs"] == expected_refs
    diff = scored_workspace.diff(*expected_refs[-2:])
    assert read_listed_words(page_text) == [*diff.words["word"], *diff.words_added]
    changes = find_unescaped(r'class="number">([\d.]+)</span></li>', page_text)
    assert changes == [f"{change:.4f}" for change in diff.words["change"]]
    assert sum(map(int, read_key(page_text).values())) == len(WORDS)


def test_map_view_after_choosing_community_lists_and_shows_its_words(page, scored_workspace):
    page.goto("/map?at=base&zoom=50_9_9")
    page.locator("#entry-1").press("Enter")
    community = int(scored_workspace.communities("base")["community"][1])
    members = scored_workspace.query("communities.members", at="base", community=community)
    expect(page.locator("#word-list li a")).to_have_text(members["word"].tolist())
    expect(page.locator("#entry-1")).to_be_focused()
    plot = read_plot(page)
    assert set(plot["visibleWords"]) >= set(members["word"])
    assert plot["labels"][0]["word"] == members["word"][0]
    assert not any(starmap(are_overlapping, combinations(plot["labels"], 2)))
    with page.expect_download() as download_info:
        page.get_by_role("button", name="CSV").click()
    table = pd.read_csv(download_info.value.path())
    assert table[["word", "typicality"]].equals(members[["word", "typicality"]])
    page.go_back()
    expect(page.locator("#word-list li")).to_have_count(len(WORDS))
    assert read_plot(page)["viewport"] == {"zoom": 50, "x": 9, "y": 9}


def test_map_fit_of_selection_omits_only_remote_outliers(page):
    page.goto("/map?at=base")
    read_plot(page)
    centres = page.evaluate("""async () => {
        const { plot } = await import("/static/word_map.js");
        const indices = [...Array(100).keys()];
        return [120, 1000].map(lastX => {
            const x = Float32Array.from(indices, index => index < 99 ? index : lastX);
            Object.assign(plot.points, { x, y: x });
            return plot.computeFit(indices).x;
        });
    }""")
    assert centres == [60, 49]


def test_map_view_lasso_follows_its_words_through_steps_and_reload(page):
    page.goto("/map?at=base/text&colour=typicality")
    box, plot = page.locator("canvas").bounding_box(), read_plot(page)
    page.get_by_role("button", name="Lasso").click()
    page.mouse.move(box["x"] + 1, box["y"] + 1)
    page.mouse.down()
    for x, y in [(box["width"] / 2, 1), (box["width"] / 2, box["height"]), (1, box["height"])]:
        page.mouse.move(box["x"] + x, box["y"] + y)
    page.mouse.up()
    expected_words = {word for word, x in plot["visibleWords"].items() if x < box["width"] / 2}
    assert 0 < len(expected_words) < len(WORDS)
    expect(page.locator("#word-list li")).to_have_count(len(expected_words))
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#step-title")).not_to_contain_text("4 of 4")
    page.get_by_role("slider").press("End")
    page.get_by_role("slider").press("Home")
    expect(page.locator("#step-title")).to_have_text("input/text@0 (1 of 4)")
    viewport = read_plot(page)["viewport"]
    expect(page.get_by_label("Colour")).to_have_value("typicality")
    page.reload()
    expect(page.locator("#step-title")).to_have_text("input/text@0 (1 of 4)")
    expect(page.get_by_label("Anchor layout")).to_have_value("base/text@2")
    assert set(page.locator("#word-list li a").all_inner_texts()) == expected_words
    assert read_plot(page)["viewport"] == pytest.approx(viewport, abs=0.01)


def test_map_view_after_search_centres_word_and_opens_it_on_click(page):
    page.goto("/map?at=merged&community=0")
    page.get_by_label("Find").fill(" W01")
    page.keyboard.press("Enter")
    expect(page.locator("#found-word")).to_contain_text("cut, pending")
    assert read_plot(page)["labels"][0]["word"] == "w01"
    page.locator("canvas").press("+")
    page.locator("canvas").click()
    expect(page.locator("h1")).to_have_text("w01")
    expect(page.locator("#title-joint")).to_contain_text("merged/joint@0")


def test_runs_view_keeps_compared_versions_and_description_in_url(page, scored_workspace):
    page.goto("/runs?compare=base")
    expect(page.locator("#curves [data-graph=text] path")).to_have_count(3)
    colours = page.locator("#curves [data-graph=text], .parents a:has-text('text') svg")
    assert len({element.get_attribute("style") for element in colours.all()}) == 1
    page.get_by_label("base/joint@1").press("Space")
    expect(page.locator(".score-panel")).to_have_count(0)
    page.get_by_text("Methods paragraph").click()
    expect(page.locator("#description p").first).to_have_text(
        scored_workspace.describe("base").methods
    )
    page.reload()
    expect(page.get_by_label("base/joint@1")).not_to_be_checked()
    expect(page.locator("#description pre")).to_be_visible()


def test_runs_view_puts_only_scores_with_same_basis_in_one_panel(
    client, scored_workspace, write_file
):
    lines = [f"w{index},w{(7 * index + 1) % 50 + 10},{index % 7}\n" for index in range(10, 60)]
    ratings_path = write_file("scale.csv", "".join(lines))
    shared_scores = scored_workspace.evaluate("final", "pruned", ratings=ratings_path)
    scored_workspace.evaluate("cut", ratings=write_file("scale.csv", "".join(lines[:10])))
    page_text = client.get("/runs?compare=cut,final,pruned,sg,absent").text
    panels = find_unescaped(r'class="score-panel">(.*?)</table>', page_text)
    assert [re.findall(r">(\w+)/<wbr>", panel) for panel in panels] == [
        ["final", "pruned"],
        ["cut"],
    ]
    assert re.findall(r"-?\d\.\d{4}", panels[0]) == [
        f"{value:.4f}" for value in shared_scores[["score", "low", "high"]].to_numpy().flat
    ]
    assert "not comparable" in page_text
    assert "sg/joint@0 has no stored scores" in page_text
    assert "There is no absent" in page_text
    page_text = client.get("/runs?run=cut&compare=cut,final,pruned").text
    assert re.findall(r">(\w+)/<wbr>", page_text) == ["cut", "final", "pruned"]


@pytest.mark.parametrize(
    ("run", "expected_texts"),
    [
        ("sg", ["corpus.txt", "600 tokens; 60 words"]),
        ("pruned", ["seed 1", "input/visual@0"]),
        ("final", ["only the last version"]),
        ("linked", ["edge link on final/joint@1", "link w01 and w40 (pending)"]),
        ("merged", ["merge of linked/joint@0 and cut/joint@0", "Both corrections", "2 pending"]),
        ("input/text", ["<dt>source</dt>", "<dd>input/text@0, "]),
    ],
)
def test_runs_view_of_run_shows_its_provenance(client, run, expected_texts):
    page_text = client.get(f"/runs?run={run}").text
    assert [text for text in expected_texts if text not in page_text] == []


def test_runs_view_of_unfinished_shuffled_run_shows_both(client, neo4j_server):
    def set_run(**properties):
        query = "MATCH (run:TrainingRun {name: 'pruned'}) SET run += $properties"
        neo4j_server.run_query(query, properties=properties)

    inputs = neo4j_server.run_query("MATCH (run:TrainingRun {name: 'pruned'}) RETURN run.inputs")
    inputs_text = inputs[0][0]
    set_run(status="running", inputs=inputs_text.replace("}", ', "shuffle": 5}', 1))
    page_text = client.get("/runs?run=pruned").text
    set_run(status="complete", inputs=inputs_text)
    assert "<code>--shuffle text</code>, seed 5" in page_text
    assert "unfinished" in page_text
    assert "wordstrata resume pruned" in page_text
    assert "running" not in page_text


@pytest.mark.parametrize(
    "view", ["word", pytest.param("diff", marks=pytest.mark.slow), "map", "runs"]
)
def test_view_console_link_runs_recorded_query(page, view):
    page.goto(f"/{view}")
    page.get_by_text("Show the Cypher").click()
    page.get_by_role("link", name="Run in the console").first.click()
    expect(page.locator("details", has_text="Table of").locator("td").first).to_be_visible()


def test_console_draws_default_query_without_overlapping_labels(page):
    page.goto("/cypher")
    boxes = page.locator("#result").evaluate(
        "container => container._cyreg.cy.nodes().map(node => node.boundingBox())"
    )
    assert len(boxes) > 10
    assert not any(
        all(
            box[f"{axis}1"] < other[f"{axis}2"] and other[f"{axis}1"] < box[f"{axis}2"]
            for axis in "xy"
        )
        for index, box in enumerate(boxes)
        for other in boxes[:index]
    )


@pytest.mark.parametrize("run", ["sg", "final", "pruned", "merged"])
def test_console_example_for_run_draws_its_neighbours(client, scored_workspace, run):
    page_text = client.get(f"/cypher?query=neighbours.top&run={run}&word=W01").text
    expected_words = {"w01", *scored_workspace.neighbours("w01", run)["word"]}
    assert {node["label"] for node in read_drawing(page_text, "result")["nodes"]} == expected_words


def test_console_on_edge_click_explains_pair(page):
    parameters = json.dumps({"at": "linked", "unused": "x" * 100_000})
    text = (
        "MATCH (:VersionTag {name: $at})-[:POINTS_TO]->(version) "
        "MATCH (:Meaning {version: version.id})-[edit:EDIT]->() RETURN edit"
    )
    page.goto(f"/cypher?{urlencode({'text': text, 'parameters': parameters})}")
    container = page.locator("#result")
    position = container.evaluate("container => container._cyreg.cy.edges()[0].renderedMidpoint()")
    container.click(position=position)
    expect(page.get_by_role("dialog")).to_contain_text("Why w01 and w40?")


def test_console_with_write_statement_refuses_it(page, neo4j_server):
    page.goto("/cypher?text=RETURN+1")
    submit_cypher(page, "CREATE (:Unexpected)")
    expect(page.get_by_role("alert")).to_contain_text("--write")
    assert not neo4j_server.count_matches("(:Unexpected)")


def test_console_with_large_result_truncates_rows(explorer):
    text = "UNWIND range(1, 1000000000) AS n RETURN n"
    assert "the first 1,000 rows" in send_authenticated_get(explorer.url, "/cypher", text=text).body


def test_console_with_slow_query_times_out(explorer, monkeypatch):
    monkeypatch.setattr(cypher_console, "QUERY_TIMEOUT_SECONDS", 0.2)
    text = "MATCH (a), (b), (c), (d) WHERE a.word + b.word = c.word + d.word RETURN count(*)"
    assert "stopped after 0.2 s" in send_authenticated_get(explorer.url, "/cypher", text=text).body


@pytest.mark.parametrize(
    ("path", "arguments", "expected_status", "message"),
    [
        ("/word", {"step": 9}, 400, "step must be an integer from 0 to 5"),
        ("/diff", {"before": "absent"}, 404, "absent"),
        ("/cypher", {"text": "RETURN 1", "parameters": "["}, 200, "must be a JSON object"),
    ],
)
def test_view_with_invalid_argument_shows_error(
    explorer, path, arguments, expected_status, message
):
    response = send_authenticated_get(explorer.url, path, **arguments)
    assert response.status == expected_status
    assert message in response.body.partition('role="alert">')[2]


def test_explore_command_without_workspace_serves_and_creates_nothing(tmp_path):
    command = [sys.executable, "-P", "-m", "wordstrata", "explore", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert "wordstrata ingest" in send_authenticated_get(url, "/map").body
        finally:
            process.terminate()
    assert not any(tmp_path.iterdir())
