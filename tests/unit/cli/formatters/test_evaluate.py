"""The reports of `evaluate` and `tune`."""

import pandas as pd

from wordstrata import HMSGE, Tuned
from wordstrata.cli.formatters.evaluate import format_scores, format_tuning

DIFFERENCE = {
    "difference": 0.1,
    "difference_low": 0.05,
    "difference_high": 0.2,
    "difference_p": 0.01,
    "difference_p_uncorrected": 0.01,
    "difference_centred": False,
}
SCORE = {
    "ref": "a",
    "benchmark": "men",
    "metric": "spearman",
    "score": 0.5,
    "low": None,
    "high": None,
    "p_value": None,
    "used": 3,
    "total": 4,
    "missing": [],
    "matches": {},
    "repeats": 0,
    "labelled": 0,
    "tuned": False,
    "versus": None,
    "centred_score": None,
    "noise_ceiling_low": None,
    "noise_ceiling_high": None,
    "subjects": None,
    "predictors": None,
    "note": None,
    "report": None,
}


def test_format_scores_omits_empty_columns():
    assert list(format_scores(pd.DataFrame([SCORE]))) == [
        "ref  benchmark  metric     score  used  total",
        "a    men        spearman  0.5000     3      4",
    ]


def test_format_scores_of_two_versions_compares_them_and_reports_coverage_once():
    first = SCORE | {"repeats": 2, "missing": ["yak"]}
    second = SCORE | DIFFERENCE | {"ref": "b", "repeats": 2, "versus": "a"}
    assert list(format_scores(pd.DataFrame([first, second])))[4:] == [
        "Compared with a:",
        "ref  benchmark  metric    difference     low    high       p",
        "b    men        spearman      0.1000  0.0500  0.2000  0.0100",
        "Not in a (1): yak",
        "Duplicates in men, all counted: 2",
        "Every version is scored on the items that all versions cover.",
    ]


def test_format_scores_explains_centring_and_correction():
    first = SCORE | {"centred_score": 0.6}
    changes = {"ref": "b", "versus": "a", "difference_centred": True, "difference_p": 0.02}
    text = "\n".join(format_scores(pd.DataFrame([first, SCORE | DIFFERENCE | changes])))
    assert "0.5000         0.6000" in text
    assert "centred_score is above" in text
    assert "Holm" in text


def test_format_scores_shows_note_and_report_once():
    report = {"roles": {"word": "column 2 (cue)"}, "first_row": {"word": "owl"}, "averaged": 3}
    score = SCORE | {"note": "Too few words.", "report": report}
    assert list(format_scores(pd.DataFrame([score, score])))[3:] == [
        "men: Too few words.",
        "",
        "Benchmark men",
        "Read as:",
        "  word: column 2 (cue); first row: 'owl'",
        "Repeats averaged: 3",
    ]


def test_format_scores_of_subjects_reports_no_averaging():
    score = SCORE | {"subjects": 4, "report": {"averaged": 3}}
    assert "averaged" not in "".join(format_scores(pd.DataFrame([score])))


def test_format_scores_shows_noise_ceiling_partition_and_written_files():
    score = SCORE | {"noise_ceiling_low": 0.6, "noise_ceiling_high": 0.7, "subjects": 12}
    component = SCORE | {"metric": "unique_variance:t", "predictors": ["t"], "missing": ["yak"]}
    lines = list(format_scores(pd.DataFrame([score, component], dtype=object), ["a.tex"]))
    assert lines[5].split() == ["men", "spearman", "12", "0.6000", "0.7000"]
    assert lines[9].split() == ["men", "unique_variance:t", "0.5000", "3", "4"]
    assert lines[10:] == ["Not in every input of a (1): yak", "Wrote a.tex."]


def test_format_tuning_without_run_shows_scores_and_name_option():
    result = Tuned(
        method=HMSGE(),
        changes={"smoothing": 0.5},
        scores=pd.DataFrame([SCORE | DIFFERENCE | {"default": 0.4}]),
        trials=pd.DataFrame({"score": [0.6, 0.7]}),
        held_out=["bat", "owl"],
        run=None,
    )
    summary, change, _, heading, _, row, next_step = format_tuning(result)
    assert "scored 0.7000 and the defaults 0.6000" in summary
    assert (change, heading) == ("  smoothing = 0.5", "On the 2 held-out words:")
    assert row.split()[:4] == ["men", "3", "0.5000", "0.4000"]
    assert "--name RUN" in next_step
