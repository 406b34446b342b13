"""Inject an action, such as an interrupt, at a named point of the code under test."""

from contextlib import contextmanager
from itertools import count

import pytest


class SimulatedInterrupt(BaseException):
    """Behaves as KeyboardInterrupt does, without stopping pytest."""


def raise_interrupt():
    """Raise `SimulatedInterrupt`."""
    raise SimulatedInterrupt


@contextmanager
def run_after_call(target, attribute_name, call_number, action):
    """Wrap a function of `target` so that `action` runs after call `call_number`, from 1."""
    original_function, call_numbers = getattr(target, attribute_name), count(1)

    def call_then_act(*arguments, **keywords):
        result = original_function(*arguments, **keywords)
        if next(call_numbers) == call_number:
            action()
        return result

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(target, attribute_name, call_then_act)
        yield
