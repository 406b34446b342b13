"""The `resume` command, and a `train NAME` command for each method in the registry."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from wordstrata.cli.options import (
    DeviceOption,
    EncodingOption,
    JsonOption,
    MessageOption,
    ModalitiesOption,
    VocabularyOption,
    WorkspaceOption,
)
from wordstrata.cli.output import print_result
from wordstrata.cli.session import open_workspace
from wordstrata.embedding.base import Method, MethodOption
from wordstrata.embedding.registry import list_method_classes
from wordstrata.services.training.setting_values import build_method
lazy from wordstrata.cli.formatters.train import format_run

RunNameOption = Annotated[str, Option(metavar="RUN", help="Name of the new run.")]
FromOption = Annotated[
    str | None, Option("--from", metavar="REF", help="Continue training from this version.")
]
TagOption = Annotated[
    str | None, Option(metavar="NAME", help="Create or move this tag to the final version.")
]
KeepOption = Annotated[
    Literal["all", "final"],
    Option(help="Store every iteration, or only the last version of each graph."),
]
SetOption = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Change any setting of the method. Repeatable."),
]
CorpusOption = Annotated[
    list[str] | None, Option(metavar="FILE", help="Text file, plain or compressed. Repeatable.")
]
# A shell expands `--corpus *.txt` to one option value, followed by positional arguments.
ExtraFilesArgument = Annotated[
    list[str] | None, Argument(metavar="FILE", help="More corpus files, after --corpus FILE.")
]


def create_train_app(method_classes: list[type[Method]]) -> typer.Typer:
    """Return the `train` command group, with a command for each of `method_classes`."""
    train_app = typer.Typer(
        name="train", no_args_is_help=True, help="Train a run, storing each iteration as versions."
    )
    for method_class in method_classes:
        if method_class.learns_from_corpus:
            command = _create_corpus_command(method_class)
        else:
            command = _create_fusion_command(method_class)
        train_app.command(method_class.name, help=method_class.summary)(command)
    return train_app


def _create_fusion_command(method_class: type[Method]) -> Callable[..., None]:
    def train_on_modalities(
        context: typer.Context,
        name: RunNameOption,
        modalities: ModalitiesOption = None,
        labels: Annotated[
            str | None, Option(metavar="FILE|NAME", help="Word categories to use as labels.")
        ] = None,
        words: VocabularyOption = None,
        shuffle: Annotated[
            list[str] | None,
            Option(
                metavar="MODALITY",
                help="Permute its vectors. To measure its effect, omit it instead. Repeatable.",
            ),
        ] = None,
        from_: FromOption = None,
        add_words: Annotated[
            str | None,
            Option(
                metavar="shared|all|FILE",
                help="With --from: embed these new words, and keep all other vectors fixed.",
            ),
        ] = None,
        update: Annotated[
            bool,
            Option(
                "--update", help="With --from: follow the inputs' added, changed and removed words."
            ),
        ] = False,
        seed: Annotated[
            int | None, Option(help="Random seed. On a CPU, it reproduces a run exactly.")
        ] = None,
        keep: KeepOption = "all",
        tag: TagOption = None,
        message: MessageOption = None,
        device: DeviceOption = "auto",
        encoding: EncodingOption = "utf-8",
        workspace_directory: WorkspaceOption = None,
        as_json: JsonOption = False,
        **settings: Any,
    ) -> None:
        method = build_method(method_class, **settings)
        run = open_workspace(context, workspace_directory, for_write=True).train(
            method,
            name,
            modalities=modalities,
            words=words,
            shuffle=",".join(shuffle or ()),
            labels=labels,
            from_=from_,
            add_words=add_words,
            update=update,
            seed=seed,
            keep=keep,
            tag=tag,
            message=message,
            device=device,
            encoding=encoding,
        )
        print_result(run, as_json, format_run)

    return _set_method_signature(train_on_modalities, method_class)


def _create_corpus_command(method_class: type[Method]) -> Callable[..., None]:
    def train_on_corpus(
        context: typer.Context,
        name: RunNameOption,
        corpus: CorpusOption = None,
        extra_files: ExtraFilesArgument = None,
        visual: Annotated[
            str | None, Option(metavar="MODALITY", help="Visual modality to ground the words in.")
        ] = None,
        from_: FromOption = None,
        seed: Annotated[
            int | None, Option(help="Random seed. With one thread, it reproduces a run exactly.")
        ] = None,
        keep: KeepOption = "all",
        tag: TagOption = None,
        message: MessageOption = None,
        device: DeviceOption = "auto",
        encoding: EncodingOption = "utf-8",
        workspace_directory: WorkspaceOption = None,
        as_json: JsonOption = False,
        **settings: Any,
    ) -> None:
        method = build_method(method_class, **settings)
        corpus_files = _collect_corpus_files(corpus, extra_files)
        run = open_workspace(context, workspace_directory, for_write=True).train(
            method,
            name,
            corpus=corpus_files,
            visual=visual,
            from_=from_,
            seed=seed,
            keep=keep,
            tag=tag,
            message=message,
            device=device,
            encoding=encoding,
        )
        print_result(run, as_json, format_run)

    return _set_method_signature(train_on_corpus, method_class)


def _set_method_signature(
    command: Callable[..., None], method_class: type[Method]
) -> Callable[..., None]:
    """Set the signature from which Typer derives the options of `command`, and return `command`.

    `**settings` becomes the settings' options and `--set`, placed before `seed`. The options of
    capabilities that the method lacks are removed, and so take their defaults.
    """
    is_supported = {
        "labels": method_class.requires_labels,
        "add_words": method_class.supports_add_words,
        "update": method_class.supports_add_words,
        "settings": False,
    }
    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.name == "seed":
            parameters += _create_setting_parameters(method_class)
        if is_supported.get(parameter.name, True):
            parameters.append(parameter)
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _create_setting_parameters(method_class: type[Method]) -> list[inspect.Parameter]:
    options = method_class.get_options()
    if method_class.presets:
        preset_option = MethodOption(
            name="preset",
            value_type=Literal[method_class.presets],
            help="Base settings: the defaults (fast), or those of the method's paper (paper).",
            metavar=None,
            case_sensitive=True,
        )
        options = [preset_option, *options]
    assignments = inspect.Parameter(
        "assignments", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=SetOption
    )
    return [*map(_create_parameter, options), assignments]


def _create_parameter(option: MethodOption) -> inspect.Parameter:
    # With an explicit flag, Typer adds no `--no-NAME` for a boolean.
    typer_option = Option(
        f"--{option.name.replace('_', '-')}",
        metavar=option.metavar,
        case_sensitive=option.case_sensitive,
        help=option.help,
    )
    return inspect.Parameter(
        option.name,
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=None,
        annotation=Annotated[option.value_type | None, typer_option],
    )


def _collect_corpus_files(
    corpus: list[str] | None, extra_files: list[str] | None
) -> list[str] | None:
    if extra_files and not corpus:
        raise typer.BadParameter(
            f"Unexpected argument {extra_files[0]!r}. Pass corpus files with --corpus."
        )
    return [*corpus, *(extra_files or ())] if corpus else None


app = typer.Typer()
app.add_typer(create_train_app(list_method_classes()))


@app.command("resume")
def resume_run(
    context: typer.Context,
    run: Annotated[str, Argument(help="Name of the interrupted run.")],
    corpus: CorpusOption = None,
    extra_files: ExtraFilesArgument = None,
    device: DeviceOption = "auto",
    encoding: EncodingOption = "utf-8",
    workspace_directory: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Finish an interrupted run from its last stored versions."""
    corpus_files = _collect_corpus_files(corpus, extra_files)
    workspace = open_workspace(context, workspace_directory, for_write=True)
    result = workspace.resume(run, corpus=corpus_files, device=device, encoding=encoding)
    print_result(result, as_json, format_run)
