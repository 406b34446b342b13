"""The options and arguments that several commands share.

Typer reads these annotations at run time, so they cannot be `type` aliases.
"""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from wordstrata.core.errors import InputError
from wordstrata.queries import catalogue

WorkspaceOption = Annotated[
    str | None,
    Option(
        "--workspace",
        metavar="DIR",
        help="Workspace directory. Default: WORDSTRATA_WORKSPACE, then NEO4J_URI, then "
        "./.wordstrata.",
    ),
]
JsonOption = Annotated[bool, Option("--json", help="Print the result as one JSON value.")]
ForceOption = Annotated[
    bool, Option("--force", help="Allow overwriting a file of another kind, or an input file.")
]
AtOption = Annotated[
    str, Option(metavar="REF", help="Version reference, such as base or input/text.")
]
RefArgument = Annotated[
    str, Argument(metavar="REF", help="Version reference, such as base/visual@0.")
]
WordArgument = Annotated[str, Argument(help="Word to look up.")]
EncodingOption = Annotated[str, Option(metavar="NAME", help="Text encoding of the input files.")]
MessageOption = Annotated[
    str | None, Option("--message", "-m", metavar="TEXT", help="Description, which `log` shows.")
]
DeviceOption = Annotated[str, Option(metavar="auto|cpu|cuda", help="Compute device.")]
ModalitiesOption = Annotated[
    str | None,
    Option(metavar="A,B=REF", help="Modalities to train on. Default: all ingested modalities."),
]
VocabularyOption = Annotated[
    str | None,
    Option(
        metavar="shared|all|FILE",
        help="Words to train on: those in every modality, those in any, or those in FILE.",
    ),
]
ParametersOption = Annotated[
    list[str] | None, Option("-p", metavar="KEY=VALUE", help="Query parameter. Repeatable.")
]


def parse_query_parameters(
    assignments: list[str] | None,
    parse_value: Callable[[str, str], Any] = catalogue.parse_parameter,
) -> dict[str, Any]:
    """Parse the values of the option `-p`.

    Parameters
    ----------
    assignments
        Strings of the form `key=value`, or None.
    parse_value
        Converts a key and the text of its value to the parameter's value.

    Returns
    -------
    dict
        The parameters. The last assignment to a key takes precedence.

    Raises
    ------
    InputError
        If an assignment lacks a key or an equals sign.
    """
    parameters = {}
    for assignment in assignments or ():
        key, separator, text = assignment.partition("=")
        if not (key and separator):
            raise InputError(f"-p must have the form key=value, not {assignment!r}.")
        parameters[key] = parse_value(key, text)
    return parameters
