"""The LaTeX tables of scores."""

import re

import pytest
from hypothesis import given, strategies

from support.score_rows import make_score_row
from wordstrata.rendering.latex import escape_latex, format_latex_tables
from wordstrata.rendering.score_grid import build_score_grids


def format_rows(*rows):
    return format_latex_tables(build_score_grids(rows), "my scores")


def list_bold_values(source):
    return re.findall(r"\\textbf\{(.*?)\}", source)


def test_format_latex_tables_shows_scores_intervals_tests_and_ceiling():
    fields = {
        "metric": "rsa_spearman",
        "subjects": 12,
        "noise_ceiling_low": 0.6,
        "noise_ceiling_high": 0.7,
    }
    source = format_rows(
        make_score_row("text_only", 0.02, **fields),
        make_score_row("both", 0.5, versus="text_only", difference_p=0.002, **fields),
    )
    assert source[source.index(r"\toprule") : source.index(r"\bottomrule")].splitlines()[1:] == [
        r" & ratings \\",
        r"Model & RSA $\rho$ \\",
        r"\midrule",
        r"text\_only & 0.020 \\",
        r" & {\scriptsize [$-$0.030, 0.070]} \\",
        r"\addlinespace[1.5pt]",
        r"both & \textbf{0.500}\rlap{$^{**}$} \\",
        r" & {\scriptsize [0.450, 0.550]} \\",
        r"\midrule",
        r"Noise ceiling & {\scriptsize [0.600, 0.700]} \\",
    ]
    assert "over words and subjects" in source
    for text in ("1,200 pairs, 12 subjects", r"against text\_only", r"\label{tab:my-scores}"):
        assert text in source


@pytest.mark.parametrize(
    ("fields", "scores", "expected"),
    [
        ({}, [0.5], []),
        ({}, [0.5001, 0.4999, None], ["0.500", "0.500"]),
        ({"metric": "entropy_spearman"}, [-0.3, 0.1], ["$-$0.300"]),
    ],
)
def test_format_latex_tables_marks_best_scores(fields, scores, expected):
    rows = [make_score_row(str(index), score, **fields) for index, score in enumerate(scores)]
    assert list_bold_values(format_rows(*rows)) == expected


def test_format_latex_tables_shows_centred_score_that_test_used():
    source = format_rows(
        make_score_row("input/text", 0.5, centred_score=0.7),
        make_score_row("base", 0.6, versus="input/text", difference_p=0.01),
    )
    assert r"\quad centred & \textbf{0.700} \\" in source
    assert "uses the input's higher score" in source


def test_format_latex_tables_without_inference_claims_none():
    rows = [make_score_row(ref, 0.5, low=None, high=None, versus="a") for ref in "ab"]
    assert not re.search("interval|test", format_rows(*rows))


def test_format_latex_tables_with_large_grid_shows_each_score_once():
    rows = [
        make_score_row(f"m{index // 9}", index / 1000, benchmark=f"b{index % 9}", low=None)
        for index in range(270)
    ]
    source = format_rows(*rows)
    assert source.count(r"\begin{table}") > 1
    assert source.count(r"\label") == 1
    assert sorted(re.findall(r"0\.\d{3}", source)) == [f"{row['score']:.3f}" for row in rows]


def test_escape_latex_neutralizes_commands_and_ligatures():
    assert escape_latex(r"[a]\input{x}--50%") == r"{[}a{]}\textbackslash{}input\{x\}-{}-50\%"


@given(strategies.text(" a\n#$%&_{}^~\\"))
def test_escape_latex_leaves_no_special_character(text):
    remainder = re.sub(r"\\text[a-z]+\{\}|\\[#$%&_{}]", "", escape_latex(text))
    assert set(remainder) <= set(" an")


@pytest.mark.parametrize(("score", "tabular_count"), [(0.5, 1), (-0.5, 2)])
def test_format_latex_tables_counts_width_of_minus_signs(score, tabular_count):
    source = format_rows(*(make_score_row("m" * 29, score, benchmark=name) for name in "abcd"))
    assert source.count(r"\begin{tabular}") == tabular_count
