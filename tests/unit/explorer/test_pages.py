"""The commands that pages offer for copying."""

import shlex
import subprocess

from wordstrata.explorer.pages import escape_shell_controls


def test_escape_shell_controls_keeps_arguments_and_removes_control_characters():
    words = ["a\x15b", "\x1b[201~", "it's\r\n$HOME", "\u202e\t%s", "é"]
    script = escape_shell_controls(shlex.join(["printf", "%s|", *words]))
    assert script.replace("\n", "").isprintable()
    output = subprocess.run(["sh", "-c", script], capture_output=True, check=True).stdout
    assert output.decode().split("|")[:-1] == words
