"""Keep credentials out of the recorded parameters of a Python object."""

import re
from collections.abc import Mapping
from numbers import Number
from typing import Any

_PLACEHOLDER = "<hidden>"
_NAME_PATTERN = re.compile(
    r"((api|access|secret|private|license|subscription)_?key|token|passw(or)?d|passphrase|secret"
    r"|credentials?|(^|_)auth|authori[sz]ation|cookies?)$"
)
_TOKENISER_NAME_PATTERN = re.compile(r"(^|_)(pad|unk|oov|bos|eos|cls|sep|mask|start|end)_?token$")
_URL_PASSWORD_PATTERN = re.compile(r"(?<=://)([^\s/:@]*):[^\s/@]+@")


def hide_credentials(values: Mapping[Any, Any]) -> dict[Any, Any]:
    """Return a copy of `values` with a placeholder for each one whose key names a credential."""
    return {
        key: _PLACEHOLDER if _is_credential(key, value) else value for key, value in values.items()
    }


def hide_url_passwords(text: str) -> str:
    """Return `text` with a placeholder for the password of each URL in it."""
    return _URL_PASSWORD_PATTERN.sub(rf"\1:{_PLACEHOLDER}@", text)


def _is_credential(key: object, value: object) -> bool:
    if not isinstance(key, str) or value is None or isinstance(value, Number):
        return False
    name = key.lower().replace("-", "_")
    return bool(_NAME_PATTERN.search(name)) and not _TOKENISER_NAME_PATTERN.search(name)
