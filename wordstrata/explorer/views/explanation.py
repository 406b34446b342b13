"""The content of the explanation panel, which every view opens for a pair of words."""

from wordstrata.core.errors import InputError
from wordstrata.core.vocabulary import UnknownWordError
from wordstrata.explorer.page_state import PageState
from wordstrata.explorer.pages import render_fragment
from wordstrata.explorer.request_context import RequestContext
from wordstrata.graphstore.references import resolve_reference
from wordstrata.results.explanation import Explanation
from wordstrata.services.explanation.explainer import explain_similarity


def serve_explanation() -> str:
    """Render the HTML of `explain` for the arguments `word`, `word2`, `at` and `before`."""
    context = RequestContext.from_current_request()
    if not {"word", "word2"} <= context.arguments.keys():
        raise InputError("The arguments `word` and `word2` are required.")
    at = context.resolve_version("at").ref
    before = context.resolve_version("before").ref if "before" in context.arguments else None
    explanation, warning = _explain_pair(context, at, before)
    command = context.format_command(
        "explain",
        explanation.word,
        explanation.word2,
        at=explanation.ref,
        before=explanation.before and explanation.before.ref,
    )
    return render_fragment(
        "explanation.html",
        context=PageState({}),  # page.js adds the state of the page that shows the panel.
        explanation=explanation,
        version=resolve_reference(context.database, explanation.ref),
        warning=warning,
        command=command,
    )


def _explain_pair(
    context: RequestContext, at: str, before: str | None
) -> tuple[Explanation, str | None]:
    """Explain the pair. If only one version has it, explain it there, and return the reason."""
    service_context = context.query_runner.context
    word, word2 = context.arguments["word"], context.arguments["word2"]
    try:
        return explain_similarity(service_context, word, word2, at, before=before), None
    except UnknownWordError as error:
        if before is None:
            raise
        try:
            return explain_similarity(service_context, word, word2, at), str(error)
        except UnknownWordError:
            return explain_similarity(service_context, word, word2, before), str(error)
