"""Every registered method has a description, whose citations exist."""

import re
import tomllib
from dataclasses import asdict, replace

import pytest
import yaml

from support.paths import REPOSITORY_ROOT
from wordstrata import HMSGE, SkipGram
from wordstrata.core.constants import StartKind
from wordstrata.embedding.registry import list_method_classes
from wordstrata.services.description.citations import PAPERS, create_software_citation
from wordstrata.services.description.method_texts import METHOD_TEXTS, RunFacts, format_clauses
from wordstrata.services.training.setting_values import flatten_settings


def create_facts(method, modalities=("text", "visual"), start=StartKind.INPUTS):
    return RunFacts(flatten_settings(asdict(method)), list(modalities), start, True, 500)


def list_departures(method, **facts):
    return format_clauses(METHOD_TEXTS[method.name].departures, create_facts(method, **facts))


@pytest.mark.parametrize("method_class", list_method_classes())
def test_method_text_formats_for_every_preset_and_start(method_class):
    text = METHOD_TEXTS[method_class.name]
    for method in (method_class(), *map(method_class.from_preset, method_class.presets)):
        for start in StartKind:
            facts = create_facts(method, start=start)
            assert format_clauses(text.summary, facts)
            assert all(format_clauses((*text.departures, *text.imputation), facts))
            assert any(text.is_setting_used(name, facts) for name in facts.settings)


def test_method_texts_cite_exactly_the_listed_papers():
    clauses = [clause for text in METHOD_TEXTS.values() for clause in text.summary]
    summaries = " ".join(clause if isinstance(clause, str) else clause[1] for clause in clauses)
    labels = re.findall(r"\w+ (?:et al\.|and \w+), \d{4}", summaries)
    assert set(labels) == {paper.label for paper in PAPERS}


def test_departures_of_paper_presets_are_only_the_optimisation():
    [hmsge_departure] = list_departures(HMSGE.paper())
    [skipgram_departure] = list_departures(SkipGram.paper())
    assert "Adam" in hmsge_departure
    assert "one update" in skipgram_departure


def test_departures_name_enabled_stage_only_if_it_applies():
    method = replace(SkipGram.paper(), reduce=True)
    assert "PCA" in list_departures(method)[-1]
    assert "PCA" not in list_departures(method, modalities=[])[-1]
    assert "blocks of at most 64 words" in list_departures(replace(HMSGE.paper(), block=64))[-1]


def test_citation_formats_as_text_and_ascii_bibtex():
    [paper] = (paper for paper in PAPERS if paper.label == "Bruni et al., 2014")
    assert paper.format_text() == (
        "Elia Bruni, Nam-Khanh Tran and Marco Baroni (2014). Multimodal distributional semantics. "
        "Journal of Artificial Intelligence Research, volume 49, pages 1–47."
    )
    assert paper.format_bibtex().startswith(
        "@article{bruni2014,\n  author = {Bruni, Elia and Tran, Nam-Khanh and Baroni, Marco},\n"
    )
    assert all(paper.format_bibtex().isascii() for paper in PAPERS)


def test_citation_file_agrees_with_project_and_software_citation():
    cff = yaml.safe_load((REPOSITORY_ROOT / "CITATION.cff").read_text("utf-8"))
    project = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    citation = create_software_citation([])
    assert {"cff-version", "message"} <= cff.keys()
    assert (cff["version"], cff["license"]) == (project["version"], project["license"])
    assert cff["title"] == citation.title
    assert cff["authors"] == [{"name": name} for name in citation.authors]
