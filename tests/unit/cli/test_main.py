"""The application's help and global options."""

from importlib import metadata

from support.public_interface import iter_commands


def test_every_command_and_parameter_has_help():
    commands = dict(iter_commands())
    assert [path for path, command in commands.items() if not command.help] == []
    assert [
        f"{path} {parameter.name}"
        for path, command in commands.items()
        for parameter in command.params
        if not parameter.help
    ] == []


def test_version_option_prints_release(run_cli_offline):
    result = run_cli_offline("--version")
    assert (result.exit_code, result.stdout) == (0, f"{metadata.version('wordstrata')}\n")
