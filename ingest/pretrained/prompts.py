"""Choose the prompt that a text model requires for symmetric similarity."""

import re
from collections.abc import Mapping

_SYMMETRIC_TASKS = ("sts", "similarity", "clustering")
# The E5 models were trained with prefixes, but their configuration does not declare them.
_E5_NAME_PATTERN = re.compile(
    r"(^|[-_/])e5-(small|base|large)(?!.*instruct)[^/]*/?$", re.IGNORECASE
)
_MODEL_CARD_NAME_PATTERN = re.compile(r"^model-index:\s+- name: (\S+)$", re.MULTILINE)


def get_default_prompt(
    model_name: str, model_card: str, prompts: Mapping[str, str], default_prompt_name: str | None
) -> str:
    """Choose one of the model's declared prompts, or else the prompt of its model family.

    Parameters
    ----------
    model_name
        The model's hub name or directory.
    model_card
        The text of its model card, which identifies a copy that was saved under another name.
    prompts
        The declared prompts, by name.
    default_prompt_name
        The key of the declared default in `prompts`, if there is one.

    Returns
    -------
    str
        The prefix for every text, which may be empty.
    """
    if default_prompt_name:
        return prompts[default_prompt_name]
    prompt_by_task = {task.lower(): prompt for task, prompt in prompts.items() if prompt}
    for task in _SYMMETRIC_TASKS:
        if task in prompt_by_task:
            return prompt_by_task[task]
    # A model that prefixes only its queries expects no prefix on other text.
    if "query" in prompt_by_task and prompt_by_task.keys() & {"document", "passage"}:
        return prompt_by_task["query"]
    names = [model_name, *_MODEL_CARD_NAME_PATTERN.findall(model_card)]
    return "query: " if any(map(_E5_NAME_PATTERN.search, names)) else ""
