"""The headings that identify a column's role. Each pattern must match a whole heading."""

import re


def _compile_headings(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


WORD_HEADING_PATTERNS = (
    _compile_headings(
        r"(word|concept|cue)s?|wort|wörter|begriff|konzept|mots?|palabras?|concepto|parola|concetto"
        r"|woord"
    ),
    _compile_headings(r"(term|token|noun|item|lemma|name|exemplar)s?"),
)
"""The headings of a column of words, in descending order of precedence."""
WORD_HEADING_PATTERN = _compile_headings(
    "|".join(pattern.pattern for pattern in WORD_HEADING_PATTERNS)
)

FEATURE_HEADING_PATTERN = _compile_headings(
    r"(feature|attribute|predicate)s?|propert(y|ies)|merkmale?|eigenschaft|propriété|rasgo"
    r"|caratteristica|kenmerk"
)
SECONDARY_FEATURE_HEADING_PATTERN = _compile_headings(
    r"response|associate|trait|variable|dim(ension)?|feature[_ .]?(name|id)"
)
"""Headings that denote feature names only if the words repeat."""
RELATION_HEADING_PATTERN = _compile_headings(r"predicate|rel(ation)?")

OBJECT_HEADING_PATTERN = _compile_headings(r"value|object|tail")
"""Headings of the third element of a triple, such as `bird` in `owl,is_a,bird`."""

VALUE_HEADING_PATTERN = _compile_headings(
    r"value|weight|score|strength|count|pf|(prod(uction)?[_. ]?)?freq(uency)?"
)
VALUE_KEYWORD_PATTERN = _compile_headings(r".*[_. ](value|weight|score|strength)")
"""Headings such as `R1.Strength`, which compete with a value heading but do not select a column."""
ORDINAL_HEADING_PATTERN = _compile_headings(r"rank|order|position|year|age|session|block|list")
LATENCY_HEADING_PATTERN = _compile_headings(
    r"(rt|((reaction|response)[_ .]?)?time|latency|duration)([_ .]\(?m?s\)?)?"
)

CATEGORY_HEADING_PATTERN = _compile_headings(
    r"categor(y|ies|ie|ia|ía)|kategorie|catégorie|class|group|cluster|domain"
)
DESCRIPTION_HEADING_PATTERN = _compile_headings(
    r"gloss|definition|description|(note|comment)s?|pos|(synset|wnid|wordnet)([ _]?id)?"
)

ID_HEADING_PATTERN = _compile_headings(
    r"(.+[_ .-])?id|(?-i:.*[a-z]I[dD])|idx|#|unnamed: \d+|\.\.\.1|__index_level_\d+__"
    r"|participant|rater|annotator"
)
"""Headings that denote nothing but an identifier."""
COUNTER_HEADING_PATTERN = _compile_headings(
    r"index|row|nr\.?|no\.|image|picture|file(name)?|trial|subj(ect)?|sub|ppt|pid"
)
"""Headings of identifiers that are also ordinary words, and so may name a feature."""
PARTICIPANT_HEADING_PATTERN = _compile_headings(
    r"participant|rater|annotator|subj(ect)?|sub|ppt|pid|id"
)
"""Headings of participants' numbers, which may also head a co-occurrence table's counts."""
