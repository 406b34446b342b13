"""The Python API: one method for each command, which delegates to a service."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

lazy from networkx import DiGraph
lazy from pandas import DataFrame

from wordstrata.core.constants import DEFAULT_RESAMPLE_COUNT
from wordstrata.core.progress import display_progress, ignore_progress
from wordstrata.graphstore.connection import Connection, RemoteServer, resolve_location
from wordstrata.services.context import ServiceContext
from wordstrata.services.distributed import run_on_all_ranks
from wordstrata.services.neighbour_search import find_neighbours
from wordstrata.services.query_runner import QueryRunner
lazy from wordstrata.embedding.base import Method
lazy from wordstrata.embedding.external.interface import IterativeMethod
lazy from wordstrata.explorer.server import ExplorerServer, start_explorer
lazy from wordstrata.ingest.benchmarks.sources import BenchmarkSource, BenchmarkSources
lazy from wordstrata.ingest.formats.aliases import AliasSource
lazy from wordstrata.ingest.formats.corpus_source import CorpusInput
lazy from wordstrata.ingest.formats.word_list import WordList
lazy from wordstrata.ingest.formats.word_pairs import PairSource
lazy from wordstrata.ingest.io.input_file import FilePath
lazy from wordstrata.ingest.tabular.column_options import AttributeColumns, ColumnKey, ColumnKeys
lazy from wordstrata.queries.catalogue import QueryDirectories
lazy from wordstrata.rendering.figure import PlotFigure
lazy from wordstrata.results.administration import (
    Backup,
    Exported,
    Removal,
    ServerStatus,
    Tagged,
    Verified,
)
lazy from wordstrata.results.description import Description
lazy from wordstrata.results.diff import Diff
lazy from wordstrata.results.explanation import Explanation
lazy from wordstrata.results.ingestion import Annotated, Ingested
lazy from wordstrata.results.prediction import Prediction
lazy from wordstrata.results.training import Edited, Merged, Run, Tuned
lazy from wordstrata.services import export_objects, exporters, plotting, server, versions
lazy from wordstrata.services.description.describer import describe_run
lazy from wordstrata.services.diff.version_diff import diff_versions
lazy from wordstrata.services.editing import edge_commands, merging
lazy from wordstrata.services.evaluation.evaluator import evaluate_versions
lazy from wordstrata.services.explanation.explainer import explain_similarity
lazy from wordstrata.services.image_search import find_nearest_images
lazy from wordstrata.services.ingestion.attributes import annotate_words
lazy from wordstrata.services.ingestion.ingest_request import IngestRequest
lazy from wordstrata.services.ingestion.modalities import ingest_modality
lazy from wordstrata.services.prediction.predictor import predict_features
lazy from wordstrata.services.score_plotting import plot_scores
lazy from wordstrata.services.source import Source
lazy from wordstrata.services.training.run_inputs import ModalitySelection
lazy from wordstrata.services.training.trainer import resume_run, train_run
lazy from wordstrata.services.training.tuning import tune_settings


class Workspace:
    """One database of versions, in a directory with its own Neo4j server or on a remote server.

    The connection is opened on first use, and the first write creates the workspace. Every method
    that uses the database raises `StoreError` if Neo4j cannot be started or reached, and
    `NotFoundError` if it must read a workspace that does not exist.

    An argument that selects a version, such as `at` or `ref`, is a reference: a run (`base`), one
    of its graphs (`base/visual`), an iteration (`base/visual@0`), a modality (`input/text`) or a
    tag. A workspace is a context manager, which calls `close` on exit.

    Parameters
    ----------
    folder
        The workspace directory. By default: the directory in WORDSTRATA_WORKSPACE, else the server
        in NEO4J_URI, else `./.wordstrata`.
    progress
        Whether to report progress on standard error.
    """

    def __init__(
        self, folder: FilePath | RemoteServer | None = None, *, progress: bool = False
    ) -> None:
        report_progress = display_progress if progress else ignore_progress
        connection = Connection(resolve_location(folder), report_progress)
        self._context = ServiceContext(connection, report_progress)

    @classmethod
    def connect(
        cls,
        uri: str,
        auth: tuple[str, str] | None = None,
        *,
        database: str | None = None,
        progress: bool = False,
    ) -> Self:
        """Open a workspace on a remote Neo4j server, version 5.26 or later.

        Parameters
        ----------
        uri
            The server's Bolt or Neo4j URI.
        auth
            The username and password, or None for a server without authentication.
        database
            The database's name. By default, the user's home database.
        progress
            Whether to report progress on standard error.

        Returns
        -------
        Workspace
            A workspace that connects on first use.
        """
        return cls(RemoteServer(uri, auth, database), progress=progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. A local server keeps running until its idle timeout."""
        self._context.connection.close()

    @property
    def remote_uri(self) -> str | None:
        """The URI of the remote server, or None for a workspace directory."""
        return self._context.connection.remote_uri

    @property
    def query_runner(self) -> QueryRunner:
        """The runner behind the query methods, whose results do not require pandas."""
        return QueryRunner(self._context)

    def ingest(
        self,
        source: FilePath | DataFrame | Mapping[str, Any] | Iterable[Any] | object = None,
        modality: str | None = None,
        *,
        words: WordList | None = None,
        limit: int | None = None,
        aliases: AliasSource | None = None,
        replace: bool = False,
        add: bool = False,
        update: bool = False,
        remove: WordList | None = None,
        tag: str | None = None,
        message: str | None = None,
        graph: bool = False,
        undirected: bool = False,
        query: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        keep_first: bool = False,
        average: bool = False,
        sum: bool = False,
        row_words: WordList | None = None,
        word_column: ColumnKey | None = None,
        columns: ColumnKeys | None = None,
        feature_column: ColumnKey | None = None,
        value_column: ColumnKey | None = None,
        attributes: AttributeColumns | None = None,
        sheet: str | None = None,
        prototypes: bool = False,
        glosses: bool = False,
        encoder: FilePath | None = None,
        prompt: str | None = None,
        revision: str | None = None,
        device: str = "auto",
        dry_run: bool = False,
        encoding: str = "utf-8",
    ) -> Ingested:
        """Store per-word features, a graph or an increment as a version of `input/<modality>`.

        Parameters
        ----------
        source
            A file, a directory of pictures, a DataFrame, a mapping from words to vectors, a tuple
            of words and a matrix, gensim's KeyedVectors, or an iterable of rows. With
            `prototypes`, `glosses` or a text `encoder`, a word list. None with `query`, or to only
            `remove` words.
        modality
            The modality's name. It is required.
        words
            A file or list of the words to keep.
        limit
            The maximum number of distinct words to read.
        aliases
            A file or mapping that renames the source's words, before `words` is applied.
        replace
            Whether the source replaces all the words of an existing modality.
        add, update
            Whether to add the source's new words, and keep the others. Only `update` also
            overwrites stored vectors. An empty source changes nothing.
        remove
            A file or list of the words to remove, in the same version as any `add` or `update`.
        tag
            A tag for the version. Repeating an increment with the same tag stores nothing.
        message
            A description of the new version.
        graph, undirected
            Whether the source lists edges, and whether each also stands for its reverse.
        query, parameters
            A read-only Cypher query that returns the edges of a graph, and its parameters.
        keep_first, average, sum
            For repeated rows: whether to use the first, their mean, or their sum.
        row_words
            The word of each row, for a matrix, array or tensor without words. If this is a table,
            `word_column` selects its column.
        word_column
            The table's column of words.
        columns
            The feature columns of a wide table.
        feature_column, value_column
            The columns of feature names and of values in a long table. For triples,
            `feature_column` names two columns, as in "2,3".
        attributes
            The columns to store as properties of the words.
        sheet
            The sheet of an Excel workbook.
        prototypes
            Whether to give each listed word the visual prototype of its ImageNet class.
        glosses
            Whether to encode each listed word together with its definition.
        encoder
            A timm model for pictures, or a sentence-transformers model for a word list.
        prompt
            The prefix of each encoded text. By default, the one that the model requires.
        revision
            The branch, tag or commit of a hub model.
        device
            Where the model runs: "auto", "cpu" or "cuda". "cuda" also finds the edges there.
        dry_run
            Whether to compute the result without storing anything.
        encoding
            The encoding of text files.

        Returns
        -------
        Ingested
            The version, its join with the other modalities, and the reader's report.

        Raises
        ------
        InputError
            If the source is invalid or ambiguous, or an option does not apply to it.
        ConflictError
            If the source would overwrite stored content without `replace` or `update`, or `tag`
            points to another version.
        NotFoundError
            If the modality does not exist, and the increment has no word with which to create it.
        """
        features = Source(
            source,
            words=words,
            limit=limit,
            aliases=aliases,
            keep_first=keep_first,
            average=average,
            sum=sum,
            row_words=row_words,
            word_column=word_column,
            columns=columns,
            feature_column=feature_column,
            value_column=value_column,
            attributes=attributes,
            sheet=sheet,
            prototypes=prototypes,
            glosses=glosses,
            encoder=encoder,
            prompt=prompt,
            revision=revision,
            graph=graph,
            undirected=undirected,
            encoding=encoding,
        )
        request = IngestRequest(
            source=features,
            query=query,
            parameters=parameters,
            remove=remove,
            add=bool(add),
            update=bool(update),
            replace=bool(replace),
            tag=tag,
            message=message,
            device=device,
            dry_run=dry_run,
        )
        return ingest_modality(self._context, modality, request)

    def annotate(
        self,
        source: FilePath | DataFrame | Iterable[Mapping[str, Any]],
        *,
        attributes: AttributeColumns | None = None,
        word_column: ColumnKey | None = None,
        sheet: str | None = None,
        aliases: AliasSource | None = None,
        replace: bool = False,
        dry_run: bool = False,
        encoding: str = "utf-8",
    ) -> Annotated:
        """Store a table's columns as properties of its words.

        Parameters
        ----------
        source
            A table file, a DataFrame, or an iterable of records.
        attributes
            The columns to store. By default, every column that has a heading.
        word_column, sheet, aliases, dry_run, encoding
            As for `ingest`.
        replace
            Whether to overwrite stored values that differ.

        Returns
        -------
        Annotated
            The stored attributes, and the words that matched no modality.

        Raises
        ------
        InputError
            If the table is invalid or ambiguous.
        ConflictError
            If a value differs from the stored one, and `replace` is false.
        """
        return annotate_words(
            self._context,
            source,
            attributes=attributes,
            word_column=word_column,
            sheet=sheet,
            aliases=aliases,
            replace=replace,
            dry_run=dry_run,
            encoding=encoding,
        )

    @run_on_all_ranks
    def train(
        self,
        method: Method | IterativeMethod | object,
        name: str,
        *,
        modalities: ModalitySelection | None = None,
        words: WordList | None = None,
        shuffle: str | Iterable[str] = (),
        corpus: CorpusInput | None = None,
        visual: str | None = None,
        labels: BenchmarkSource | None = None,
        from_: str | None = None,
        add_words: WordList | None = None,
        update: bool = False,
        seed: int | None = None,
        keep: str = "all",
        tag: str | None = None,
        message: str | None = None,
        device: str = "auto",
        encoding: str = "utf-8",
    ) -> Run:
        """Train a run, and store each iteration's graphs as versions.

        Nothing is trained if the run exists with the same inputs, settings and seed. If
        `add_words` or `update` finds nothing new, `name` refers to the versions of `from_`.

        Parameters
        ----------
        method
            The method's settings, such as `HMSGE()` or `SkipGram()`; a scikit-learn transformer,
            such as `PCA(64)`; or an `IterativeMethod`.
        name
            The run's name.
        modalities
            For a fusion method: modality names, or a mapping from names to references. By default,
            every ingested modality.
        words
            For a fusion method: "shared" for the words of every modality, "all" for those of any,
            or a file or list of words. By default "all", but it is required if over half of the
            words lack a modality.
        shuffle
            For a fusion method: the modalities whose vectors are permuted among the words.
        corpus
            For skip-gram: one or more files, or an iterable of lines or of token lists. Text from
            Python is not stored, so `from_` and `resume` need it again.
        visual
            For skip-gram: the modality or version in which to ground the words.
        labels
            For the GCN, a supervised transformer or an `IterativeMethod`: a file, DataFrame or
            mapping of words and their categories.
        from_
            The version to continue from. The run inherits that run's inputs, its seed, and every
            setting that `method` does not set explicitly.
        add_words
            With `from_`: "shared", "all", or a file or list of words to add. The other words'
            vectors stay fixed.
        update
            With `from_`: whether to apply the added, changed and removed words of each input's
            latest version. `modalities` overrides those versions, and `words` the vocabulary.
        seed
            The random seed. By default 0, or the inherited seed.
        keep
            "all" to store every iteration, or "final" for only the last version of each graph.
        tag
            A tag to create at the final version, or to move there. It never moves to an older
            version.
        message
            A description, which is stored with each version.
        device
            "auto", "cpu" or "cuda".
        encoding
            The encoding of text files.

        Returns
        -------
        Run
            The run's versions, and how its words were matched.

        Raises
        ------
        InputError
            If an argument is invalid, or does not apply to the method.
        NotFoundError
            If a modality or version does not exist.
        ConflictError
            If `name` is in use by a different or unfinished run, or another process resumes or
            deletes the run.
        """
        return train_run(
            self._context,
            method,
            name,
            modalities=modalities,
            words=words,
            shuffle=shuffle,
            corpus=corpus,
            visual=visual,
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

    @run_on_all_ranks
    def resume(
        self,
        run: str,
        *,
        method: IterativeMethod | object = None,
        corpus: CorpusInput | None = None,
        device: str = "auto",
        encoding: str = "utf-8",
    ) -> Run:
        """Finish an interrupted run, with the same result as an uninterrupted one.

        Parameters
        ----------
        run
            The run's name. A process that is still training it stops with `ConflictError`.
        method
            For a run of a transformer or an `IterativeMethod`: an equal object, unless this process
            has already passed one to `train` or `resume`. The store holds only its description.
        corpus
            For skip-gram: the run's text, if its files have moved or it was a Python object.
        device, encoding
            As for `train`.

        Returns
        -------
        Run
            As for `train`. `changed` is false if the run was already complete.

        Raises
        ------
        NotFoundError
            If the run, or a version that it needs, does not exist.
        InputError
            If `corpus` or `method` is not the run's, or the run needs `method`.
        """
        return resume_run(
            self._context, run, corpus=corpus, device=device, encoding=encoding, method=method
        )

    @run_on_all_ranks
    def tune(
        self,
        ratings: BenchmarkSources = (),
        *,
        rdm: BenchmarkSources = (),
        rdm_words: WordList | None = None,
        matrix: str | None = None,
        name: str | None = None,
        modalities: ModalitySelection | None = None,
        words: WordList | None = None,
        word_columns: ColumnKey | ColumnKeys | None = None,
        rating_column: ColumnKey | ColumnKeys | None = None,
        sheet: str | None = None,
        trials: int = 40,
        hold_out: float = 0.5,
        seed: int = 0,
        device: str = "auto",
        encoding: str = "utf-8",
    ) -> Tuned:
        """Search HM-SGE's settings on some of the rated words, and score the best on the rest.

        Parameters
        ----------
        ratings, rdm
            Rated word pairs and dissimilarity matrices, as for `evaluate`. One is required.
        name
            The name of a run to train with the best settings. Without it, nothing is stored.
        modalities, words, seed, device, encoding
            As for `train`.
        rdm_words, matrix, word_columns, rating_column, sheet
            As for `evaluate`.
        trials
            The number of settings to try.
        hold_out
            The fraction of the rated words that the search does not use.

        Returns
        -------
        Tuned
            The best settings, their held-out scores, and every trial.

        Raises
        ------
        InputError
            If an argument is out of range, or too few rated pairs are covered.
        ConflictError
            If `name` is in use.
        """
        return tune_settings(
            self._context,
            ratings,
            rdm=rdm,
            rdm_words=rdm_words,
            matrix=matrix,
            name=name,
            modalities=modalities,
            words=words,
            word_columns=word_columns,
            rating_column=rating_column,
            sheet=sheet,
            trials=trials,
            hold_out=hold_out,
            seed=seed,
            device=device,
            encoding=encoding,
        )

    def edge_link(
        self,
        *words: str,
        at: str,
        tag: str,
        pairs: PairSource | None = None,
        query: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        encoding: str = "utf-8",
        message: str | None = None,
    ) -> Edited:
        """Store a copy of a version with the constraint that pairs of words be neighbours.

        The vectors change only in a run that is trained `from_` the new version. Exactly one of
        `words`, `pairs` and `query` is required.

        Parameters
        ----------
        *words
            The two words of one pair.
        at
            The version to edit.
        tag
            The name of the new version. If it equals `at`, that edit or tag moves to it.
        pairs
            A file, DataFrame or list of word pairs.
        query
            A read-only Cypher query that returns word pairs. `$version` is the id of `at`.
        parameters
            Further parameters of `query`.
        encoding
            The encoding of a `pairs` file.
        message
            A description of the new version, which `log` shows.

        Returns
        -------
        Edited
            The new version, and the pairs in its spelling.

        Raises
        ------
        InputError
            If the pairs are invalid.
        NotFoundError
            If the version, or any of the words, does not exist.
        ConflictError
            If `tag` is a training run, or differs from `at` and is in use by another edit or a tag.
        """
        return edge_commands.edit_edges(
            self._context,
            "link",
            *words,
            at=at,
            tag=tag,
            table=pairs,
            query=query,
            parameters=parameters,
            encoding=encoding,
            message=message,
        )

    def edge_cut(
        self,
        *words: str,
        at: str,
        tag: str,
        pairs: PairSource | None = None,
        query: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        encoding: str = "utf-8",
        message: str | None = None,
    ) -> Edited:
        """Store a copy of a version with the constraint that pairs of words not be neighbours.

        The parameters, result and errors are those of `edge_link`.
        """
        return edge_commands.edit_edges(
            self._context,
            "cut",
            *words,
            at=at,
            tag=tag,
            table=pairs,
            query=query,
            parameters=parameters,
            encoding=encoding,
            message=message,
        )

    def edge_drop(
        self,
        *words: str,
        at: str,
        tag: str,
        pairs: PairSource | None = None,
        query: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        encoding: str = "utf-8",
        message: str | None = None,
    ) -> Edited:
        """Store a copy of a version without the links, cuts and user-set weights of some pairs.

        The parameters, result and errors are those of `edge_link`. A pair that has none of these
        is an `InputError`.
        """
        return edge_commands.edit_edges(
            self._context,
            "drop",
            *words,
            at=at,
            tag=tag,
            table=pairs,
            query=query,
            parameters=parameters,
            encoding=encoding,
            message=message,
        )

    def edge_set(
        self,
        weights: PairSource | Mapping[tuple[str, str], float] | None = None,
        *,
        at: str,
        tag: str,
        query: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        encoding: str = "utf-8",
        message: str | None = None,
    ) -> Edited:
        """Store a copy of a version with your own weights on its edges, which training then uses.

        Exactly one of `weights` and `query` is required.

        Parameters
        ----------
        weights
            A file, DataFrame or list with `word`, `word2` and `weight` in each row, or a mapping
            from pairs to weights. A row names the stored edge from `word` to `word2`.
        query
            A read-only Cypher query that returns such rows. `$version` is the id of `at`.
        at, tag, parameters, encoding, message
            As for `edge_link`.

        Returns
        -------
        Edited
            The new version, and the pairs in its spelling.

        Raises
        ------
        InputError
            If a pair is not a stored edge, or a weight is negative or not finite.
        NotFoundError, ConflictError
            As for `edge_link`.
        """
        return edge_commands.edit_edges(
            self._context,
            "set",
            at=at,
            tag=tag,
            table=weights,
            query=query,
            parameters=parameters,
            encoding=encoding,
            message=message,
        )

    def merge(
        self,
        ref: str,
        ref2: str,
        *,
        tag: str,
        ours: bool = False,
        theirs: bool = False,
        message: str | None = None,
    ) -> Merged:
        """Merge two branches of edits, by a three-way merge from their common ancestor.

        Parameters
        ----------
        ref, ref2
            Our version and their version, which become the parents.
        tag
            The name of the new version. If it equals `ref` or `ref2`, that edit or tag moves to it.
        ours, theirs
            Whether to resolve every conflict in favour of `ref`, or of `ref2`.
        message
            A description of the new version, which `log` shows.

        Returns
        -------
        Merged
            The new version, its parents, and the conflicts that were resolved.

        Raises
        ------
        InputError
            If the versions have no common ancestor.
        NotFoundError
            If a version does not exist.
        ConflictError
            If both sides changed a pair differently, and neither `ours` nor `theirs` is set. The
            message lists the pairs. Also if `tag` is taken, as for `edge_link`.
        """
        return merging.merge_versions(
            self._context, ref, ref2, tag=tag, ours=ours, theirs=theirs, message=message
        )

    def tag(self, ref: str, name: str) -> Tagged:
        """Create a tag at a version, or move an existing tag there.

        Parameters
        ----------
        ref
            The version.
        name
            The tag's name.

        Returns
        -------
        Tagged
            The tag's new and previous versions.

        Raises
        ------
        InputError
            If `name` is invalid.
        NotFoundError
            If the version does not exist.
        ConflictError
            If `name` is the name of a run.
        """
        return versions.set_tag(self._context, ref, name)

    def untag(self, name: str) -> Tagged:
        """Delete a tag, and keep its version.

        Parameters
        ----------
        name
            The tag's name.

        Returns
        -------
        Tagged
            The version that the tag pointed to, as `previous`.

        Raises
        ------
        NotFoundError
            If there is no such tag.
        """
        return versions.delete_tag(self._context, name)

    def delete(self, *names: str, force: bool = False) -> Removal:
        """Delete runs, edits or modalities, and free their names.

        A local server then frees their space in the background; see `server_reclaim`.

        Parameters
        ----------
        *names
            The names to delete. A modality is named as `input/text`.
        force
            Whether to delete even tagged versions, and those that a remaining run derives from.

        Returns
        -------
        Removal
            What was deleted.

        Raises
        ------
        NotFoundError
            If a name does not exist.
        ConflictError
            If a version is tagged or has descendants, and `force` is false. Nothing is deleted.
        """
        return versions.delete_runs(self._context, names, force=force)

    def prune(self, *patterns: str, keep: int | None = None, dry_run: bool = False) -> Removal:
        """Delete earlier iterations and replaced inputs, or all but the newest runs.

        A version is retained if it is tagged, or if a remaining run needs it.

        Parameters
        ----------
        *patterns
            Glob patterns of the runs and modalities to prune, such as "nightly-*". By default, all.
        keep
            The number of newest runs, and of newest versions of each modality, to retain. The older
            ones are deleted. If None, each graph loses all but its last version.
        dry_run
            Whether to compute the result without deleting anything.

        Returns
        -------
        Removal
            What was deleted.

        Raises
        ------
        InputError
            If `keep` is not a non-negative integer.
        """
        return versions.prune_versions(self._context, patterns, keep=keep, dry_run=dry_run)

    def backup(self, path: FilePath, *, force: bool = False) -> Backup:
        """Write the whole workspace to one portable file.

        Parameters
        ----------
        path
            The output file. An earlier backup there is replaced.
        force
            Whether to replace a file that is not a backup.

        Returns
        -------
        Backup
            The contents of the backup.

        Raises
        ------
        InputError
            If `path` cannot be written, or holds another kind of file and `force` is false.
        """
        return versions.write_backup(self._context, path, force=force)

    def restore(self, path: FilePath, *, allow_modified: bool = False) -> Backup:
        """Load a backup into this workspace, which must be empty.

        Parameters
        ----------
        path
            The backup file.
        allow_modified
            Whether to accept a backup from 0.5.0 or earlier whose vectors were modified in place.

        Returns
        -------
        Backup
            The contents of the backup.

        Raises
        ------
        InputError
            If the backup is corrupt. Nothing is written.
        ConflictError
            If the workspace is not empty.
        """
        return versions.restore_backup(self._context, path, allow_modified=allow_modified)

    def verify(self, *refs: str) -> Verified:
        """Check versions' words, vectors, edges and weights against their hashes.

        Parameters
        ----------
        *refs
            The versions to check. By default, every published version.

        Returns
        -------
        Verified
            One problem for each version that was modified in place.

        Raises
        ------
        NotFoundError
            If a version does not exist.
        """
        return versions.verify_versions(self._context, refs)

    def log(self, run: str | None = None) -> DataFrame:
        """List the published versions with their provenance.

        Parameters
        ----------
        run
            The run whose versions to list. By default, every run.

        Returns
        -------
        DataFrame
            One row for each version, oldest first.

        Raises
        ------
        NotFoundError
            If the run does not exist.
        """
        return self.query_runner.list_versions(run).to_dataframe()

    def neighbours(
        self,
        word: str | None = None,
        at: str | None = None,
        k: int = 10,
        *,
        vector: object = None,
        text: str | None = None,
        modality: str | None = None,
        own_space: bool = False,
        encoder: FilePath | None = None,
        device: str = "auto",
        encoding: str = "utf-8",
    ) -> DataFrame:
        """Find the nearest words to a word, a vector or an unseen phrase. Nothing is stored.

        Parameters
        ----------
        word
            A stored word. Pass exactly one of `word`, `vector` and `text`.
        at
            The version, which is required.
        k
            The number of neighbours.
        vector
            One vector, or the path of a file that has one. It is in the version's own space, or
            in that of one of the run's modalities, from which it is placed as a new word.
        text
            A phrase, which each modality's recorded text model encodes. It is placed as a new word.
        modality
            The modality of `vector`, or the only one whose model encodes `text`.
        own_space
            Whether `vector` is in the version's own space. One of `modality` and `own_space` is
            required if `vector` fits several spaces.
        encoder
            The name or directory of the recorded text model, if it has moved.
        device
            Where to place a new word: "auto", "cpu" or "cuda".
        encoding
            The text encoding of a `vector` file.

        Returns
        -------
        DataFrame
            The columns `word`, `rank`, `cosine` and `weight`, which is NaN where there is no edge.
            An edited version adds `edit`, `pending` and `original_weight`. `attrs` has the stored
            spelling or the phrase as `word`, and the exact reference as `ref`. It also has a
            word's `pending_edits` in an edited version, or the `modalities` of a new word.

        Raises
        ------
        NotFoundError
            If the version or the word does not exist.
        InputError
            If an argument is invalid, or `vector` or `text` cannot be placed in the version.
        """
        neighbours = find_neighbours(
            self.query_runner,
            word,
            at,
            k,
            vector=vector,
            text=text,
            modality=modality,
            own_space=own_space,
            encoder=encoder,
            device=device,
            encoding=encoding,
        ).to_dataframe()
        weight_columns = neighbours.columns.intersection(["weight", "original_weight"])
        return neighbours.astype(dict.fromkeys(weight_columns, float))

    def pictures(self, word: str, at: str, k: int = 10) -> DataFrame:
        """Find the pictured concepts nearest to a word, excluding the word's own picture.

        Parameters
        ----------
        word
            Any stored word, with or without a picture.
        at
            The latest version of a grounded skip-gram run.
        k
            The number of concepts.

        Returns
        -------
        DataFrame
            The columns `word`, `rank`, `cosine` and `weight`: the picture's weight in training,
            if it had one. `attrs["weight"]` is that of the word's own picture.

        Raises
        ------
        NotFoundError
            If the version, the word or the run's visual modality does not exist.
        InputError
            If the version has no visual space, or `k` is not a positive integer.
        """
        return find_nearest_images(self._context, word, at, k)

    def communities(self, at: str) -> DataFrame:
        """List a version's communities.

        Parameters
        ----------
        at
            The version.

        Returns
        -------
        DataFrame
            The columns `community`, `size`, `label` and `words`, largest community first. The
            words are in descending order of their cosine with the community's centre.

        Raises
        ------
        NotFoundError
            If the version does not exist.
        """
        return self.query_runner.list_communities(at).to_dataframe()

    def history(self, word: str, at: str, k: int = 10) -> DataFrame:
        """Trace a word's neighbours and community through the versions of a graph.

        Parameters
        ----------
        word
            The word.
        at
            The graph, such as `base/visual`. The runs that it continues are included.
        k
            The number of neighbours.

        Returns
        -------
        DataFrame
            One row for each version, oldest first, with the change since the previous row.

        Raises
        ------
        NotFoundError
            If the version or the word does not exist.
        """
        return self.query_runner.get_word_history(word, at, k).to_dataframe()

    def diff(
        self,
        before: str,
        after: str,
        *,
        word: str | None = None,
        words: WordList | None = None,
        min_count: int | None = None,
        noise: str | Iterable[str] = (),
        corpus: Mapping[str, CorpusInput] | None = None,
        device: str = "auto",
        csv: FilePath | None = None,
        html: FilePath | None = None,
        force: bool = False,
        encoding: str = "utf-8",
    ) -> Diff:
        """Compare the edges, neighbourhoods and communities of two versions.

        Parameters
        ----------
        before, after
            The versions.
        word, words
            One word, or a file or list of words, to which the comparison is restricted.
        min_count
            The minimum frequency of a word in both versions' corpora.
        noise
            "auto" to train the controls that the versions need, or reruns of either version with
            other seeds. It adds the columns `noise`, `beyond_noise`, `p_value` and `q_value`.
        corpus
            For `noise="auto"`: by run name, the text of each skip-gram run whose files have moved,
            or whose text was passed from Python.
        device
            The device on which `noise="auto"` trains: "auto", "cpu" or "cuda".
        csv, html
            Output files for the table of words, and for a report.
        force
            Whether an output file may replace a file of another kind.
        encoding
            The encoding of the `words` and `corpus` files.

        Returns
        -------
        Diff
            The edge counts, each word's change, and the flows between communities.

        Raises
        ------
        NotFoundError
            If a version, or `word`, does not exist.
        InputError
            If an argument does not apply to the versions, or an output file cannot be written.
        """
        return diff_versions(
            self._context,
            before,
            after,
            word=word,
            words=words,
            min_count=min_count,
            noise=noise,
            corpus=corpus,
            device=device,
            csv=csv,
            html=html,
            force=force,
            encoding=encoding,
        )

    def evaluate(
        self,
        *refs: str | Iterable[str],
        ratings: BenchmarkSources = (),
        categories: BenchmarkSources = (),
        concreteness: BenchmarkSources = (),
        rdm: BenchmarkSources = (),
        rdm_words: WordList | None = None,
        word_columns: ColumnKey | ColumnKeys | None = None,
        rating_column: ColumnKey | ColumnKeys | None = None,
        category_column: ColumnKey | None = None,
        matrix: str | None = None,
        sheet: str | None = None,
        zero_shot: str | None = None,
        within: str | None = None,
        within_categories: BenchmarkSource | bool | None = None,
        partition: bool = False,
        history: bool = False,
        resamples: int = DEFAULT_RESAMPLE_COUNT,
        store: bool = True,
        csv: FilePath | None = None,
        latex: FilePath | None = None,
        force: bool = False,
        encoding: str = "utf-8",
    ) -> DataFrame:
        """Score versions on the words that they all have, and compare each with the first.

        An input beside a learnt version is also scored centred, and the difference is taken from
        the stronger of its two scores. Several comparisons get Holm's correction.

        Parameters
        ----------
        *refs
            The versions.
        ratings, categories, concreteness, rdm
            Benchmarks of each kind: files, names such as "semsim", DataFrames, arrays or rows.
            `rdm` also takes a stack of subjects' matrices, an embedding or a reference.
        rdm_words
            The word of each row, for a dissimilarity matrix without words.
        word_columns, rating_column, category_column
            The columns of words, of ratings and of categories, for each table that has them.
        matrix
            The variable or field that holds the matrix in a .mat or .npz file.
        sheet
            The sheet of an Excel workbook.
        zero_shot
            The visual modality whose held-out pictures are labelled and retrieved.
        within
            A modality or version to whose words the scores are restricted.
        within_categories
            Categories, or True for those of `categories`. Ratings and matrices are also scored on
            the pairs whose words share a category.
        partition
            Whether to divide the variance of ratings and matrices into the unique and shared parts
            of the versions, or of the input modalities if only one run is given.
        history
            Whether to score each graph's earlier iterations too.
        resamples
            The number of subsamples or permutations, from 100 to 100,000. 0 disables inference.
        store
            Whether to store the scores with the versions.
        csv, latex
            A file to which the result is written: every row as CSV, or as a LaTeX table.
        force
            Whether `csv` and `latex` may replace a file of another kind.
        encoding
            The encoding of text files.

        Returns
        -------
        DataFrame
            One row for each version, benchmark and metric.

        Raises
        ------
        InputError
            If no version or no benchmark is given, or a benchmark is invalid.
        NotFoundError
            If a version does not exist.
        """
        return evaluate_versions(
            self._context,
            *refs,
            ratings=ratings,
            categories=categories,
            concreteness=concreteness,
            rdm=rdm,
            rdm_words=rdm_words,
            word_columns=word_columns,
            rating_column=rating_column,
            category_column=category_column,
            matrix=matrix,
            sheet=sheet,
            zero_shot=zero_shot,
            within=within,
            within_categories=within_categories,
            partition=partition,
            history=history,
            resamples=resamples,
            store=store,
            csv=csv,
            latex=latex,
            force=force,
            encoding=encoding,
        )

    def predict(
        self,
        modality: str,
        path: FilePath | None = None,
        *,
        from_: str,
        words: WordList | None = None,
        vectors: bool = False,
        uncertainty: FilePath | None = None,
        seed: int = 0,
        force: bool = False,
        encoding: str = "utf-8",
    ) -> Prediction:
        """Predict a modality's features for the words that lack them. Nothing is stored.

        Parameters
        ----------
        modality
            An ingested modality, one of its versions, or a numeric attribute of the words.
        path
            A .csv file to which the predictions are written.
        from_
            The predictors. For a fusion run they are its inputs, except any that derive from
            `modality`. For an input or a skip-gram run they are its vectors.
        words
            The words to predict: "all" for those of any predictor, or a word list. By default
            those of `from_`. Rated words are never predicted.
        vectors
            Whether to predict from a fusion run's own vectors instead of its inputs.
        uncertainty
            A .csv file to which the standard error of each prediction is written.
        seed
            The seed of the cross-validation folds, and of any subsample of the rated words.
        force
            Whether `path` and `uncertainty` may replace a file of another kind.
        encoding
            The text encoding of `words`, if it is a file.

        Returns
        -------
        Prediction
            The predictions in the modality's units, their standard errors, and each feature's
            cross-validated scores.

        Raises
        ------
        InputError
            If every predictor was trained on `modality`, too few words are rated, or a path may
            not be written.
        NotFoundError
            If `modality` or `from_` does not exist.
        """
        return predict_features(
            self._context,
            modality,
            path,
            from_=from_,
            words=words,
            vectors=vectors,
            uncertainty=uncertainty,
            seed=seed,
            force=force,
            encoding=encoding,
        )

    def explain(
        self, word: str, word2: str, at: str, *, before: str | None = None, k: int = 10
    ) -> Explanation:
        """Explain why two words are near, and why that changed.

        Parameters
        ----------
        word, word2
            The words. A `rank` is that of `word2` among the neighbours of `word`.
        at
            The version.
        before
            Another version, with which to compare.
        k
            The maximum length of each list of features.

        Returns
        -------
        Explanation
            The pair's cosine and rank at `at` and in each modality of its run, and the named
            features that contribute most.

        Raises
        ------
        NotFoundError
            If a version does not exist, or lacks a word.
        InputError
            If the two words are the same, or `k` is not a positive integer.
        """
        return explain_similarity(self._context, word, word2, at, before=before, k=k)

    def describe(self, run: str, *, relative: bool = False) -> Description:
        """Report how a run was made: a methods paragraph, citations and rebuild commands.

        Parameters
        ----------
        run
            The name of a run or an edit, or any reference.
        relative
            Whether the commands name files relative to the working directory. By default they
            have absolute paths, with `~` for the home directory.

        Returns
        -------
        Description
            The `methods`, the `citations` and their `bibtex`, and the shell `commands` that rebuild
            the version in an empty workspace. `notes` lists what those need, and any reason why
            they may give another `hash`.

        Raises
        ------
        InputError
            If `run` is not a reference.
        NotFoundError
            If there is no such version.
        """
        return describe_run(self._context, run, relative=relative)

    def explore(self, port: int | None = None) -> ExplorerServer:
        """Serve the explorer on the loopback interface, from a background thread.

        Parameters
        ----------
        port
            The port. By default 7480, or a free port if that one is in use.

        Returns
        -------
        ExplorerServer
            The running server, with its `url`. Its `close` method stops it.

        Raises
        ------
        InputError
            If `port` cannot be bound.
        """
        return start_explorer(self._context, port)

    def plot_matrix(
        self,
        at: str,
        path: FilePath | None = None,
        *,
        categories: BenchmarkSource | None = None,
        force: bool = False,
        encoding: str = "utf-8",
    ) -> PlotFigure:
        """Plot the matrix of cosines between a version's words.

        Parameters
        ----------
        at
            The version.
        path
            A .pdf, .png or .svg file to write.
        categories
            The categories by which the words are grouped. By default, the version's communities.
        force
            Whether `path` may replace a file that is not a plot.
        encoding
            The encoding of the `categories` file.

        Returns
        -------
        PlotFigure
            A matplotlib figure.

        Raises
        ------
        NotFoundError
            If the version does not exist.
        InputError
            If there are fewer than 2 words or more than 60 groups, or `path` cannot be written.
        """
        return plotting.plot_matrix(
            self._context, at, path, categories=categories, force=force, encoding=encoding
        )

    def plot_neighbours(
        self, word: str, at: str, path: FilePath | None = None, *, force: bool = False
    ) -> PlotFigure:
        """Plot a word's neighbours, and the edges among them.

        Parameters
        ----------
        word
            The word.
        at, path, force
            As for `plot_matrix`.

        Returns
        -------
        PlotFigure
            A matplotlib figure.

        Raises
        ------
        NotFoundError
            If the version or the word does not exist.
        InputError
            If `path` cannot be written.
        """
        return plotting.plot_neighbours(self._context, word, at, path, force=force)

    def plot_run(
        self, run: str, path: FilePath | None = None, *, force: bool = False
    ) -> PlotFigure:
        """Plot a run's loss and stored scores by iteration.

        Parameters
        ----------
        run
            The run's name.
        path, force
            As for `plot_matrix`.

        Returns
        -------
        PlotFigure
            A matplotlib figure.

        Raises
        ------
        NotFoundError
            If the run does not exist.
        InputError
            If the run has neither losses nor scores, or `path` cannot be written.
        """
        return plotting.plot_run(self._context, run, path, force=force)

    def plot_scores(
        self,
        *refs: FilePath | Iterable[str] | DataFrame | None,
        path: FilePath | None = None,
        force: bool = False,
    ) -> PlotFigure:
        """Plot scores and their intervals, with a row for each model and a panel for each metric.

        Scores share a panel only if they have the same `basis`. Otherwise the figure says so.

        Parameters
        ----------
        *refs
            The versions whose stored scores are plotted. Alternatively, DataFrames from `evaluate`,
            which add the paired tests and any variance partition. The last may be `path`.
        path, force
            As for `plot_matrix`.

        Returns
        -------
        PlotFigure
            A matplotlib figure. Its `notes` lists the caveats that it prints.

        Raises
        ------
        NotFoundError
            If a version does not exist.
        InputError
            If a version has no stored scores, a DataFrame is not a table of scores, or `path`
            cannot be written.
        """
        return plot_scores(self._context, *refs, path=path, force=force)

    def export(self, ref: str, path: FilePath, *, force: bool = False) -> Exported:
        """Write a version's vectors or graph to a file.

        Parameters
        ----------
        ref
            The version.
        path
            A .npz, .vec, .bin, .csv or .parquet file for the vectors, or .graphml for the graph.
        force
            Whether to replace a file that is not in the export's format, or that was ingested into
            the version or its run's inputs.

        Returns
        -------
        Exported
            The exact reference, the size and the pending edits of the version.

        Raises
        ------
        NotFoundError
            If the version does not exist.
        InputError
            If the suffix is unknown, the format cannot hold a word, or `path` cannot be written.
        """
        return exporters.export_version(self._context, ref, path, force=force)

    def to_networkx(self, at: str) -> DiGraph[str]:
        """Load a version as a networkx graph.

        Parameters
        ----------
        at
            The version.

        Returns
        -------
        DiGraph
            A node for each word, with its vector and community, and an edge to each neighbour.
            An edited pair's edges have `edit` and `pending`, and `graph["edits"]` lists all edits.

        Raises
        ------
        NotFoundError
            If the version does not exist.
        """
        return export_objects.load_networkx_graph(self._context, at)

    def to_pyg(self, at: str) -> Any:
        """Load a version as a PyTorch Geometric graph.

        Parameters
        ----------
        at
            The version.

        Returns
        -------
        torch_geometric.data.Data
            Its attribute `words` names the rows of `x`. Each edge runs from a neighbour to its
            word, so a word's incoming weights are those of its stored edges. `edit_index`,
            `edit_sign` and `edit_pending` hold the edits.

        Raises
        ------
        NotFoundError
            If the version does not exist.
        """
        return export_objects.load_pyg_data(self._context, at)

    def to_scipy(self, at: str, *, values: str = "weight") -> export_objects.Adjacency:
        """Load a version as a sparse adjacency matrix.

        Parameters
        ----------
        at
            The version.
        values
            "weight" or "cosine" for that property of the edges. "edit" for a symmetric matrix with
            1 for each link and -1 for each cut, or "pending" for only the pending ones.

        Returns
        -------
        words : list of str
            The sorted words, which label both the rows and the columns.
        matrix : scipy.sparse.csr_array
            Row i holds the edges from word i to its neighbours.

        Raises
        ------
        NotFoundError
            If the version does not exist.
        InputError
            If `values` is unknown.
        """
        return export_objects.load_sparse_adjacency(self._context, at, values)

    def vectors(self, at: str) -> DataFrame:
        """Load a version's vectors.

        Parameters
        ----------
        at
            The version.

        Returns
        -------
        DataFrame
            One row for each word, indexed by word. The columns are an input's feature names, if it
            has any, and otherwise integers from 0.

        Raises
        ------
        NotFoundError
            If the version does not exist.
        """
        return export_objects.load_vectors(self._context, at)

    def query(
        self,
        name: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        /,
        *,
        queries: QueryDirectories = (),
        **named_parameters: Any,
    ) -> DataFrame:
        """Run a named query, or list the available queries.

        Parameters
        ----------
        name
            The query's name, such as "neighbours.path". If None, the queries are listed.
        parameters, **named_parameters
            The query's parameters. The mapping accepts names that collide with a keyword here.
        queries
            Directories of your own .cypher files, in addition to the built-in packs.

        Returns
        -------
        DataFrame
            The query's rows.

        Raises
        ------
        NotFoundError
            If the query, or a version or word among its parameters, does not exist.
        InputError
            If a parameter is missing, unknown or invalid.
        """
        return self.query_runner.run_named_query(
            name, parameters, queries=queries, **named_parameters
        ).to_dataframe()

    def cypher(
        self,
        text: str,
        parameters: Mapping[str, Any] | None = None,
        /,
        *,
        write: bool = False,
        **named_parameters: Any,
    ) -> DataFrame:
        """Run a Cypher query.

        Parameters
        ----------
        text
            The query.
        parameters, **named_parameters
            The query's parameters. The mapping accepts names that collide with a keyword here.
            A DataFrame becomes a list with a map for each row, for `UNWIND`.
        write
            Whether the query may do anything but read.

        Returns
        -------
        DataFrame
            The query's rows, or for EXPLAIN the operators of its plan. For EXPLAIN and PROFILE,
            `attrs` has the operators as `plan`, and Neo4j's rendering of them as `plan_text`.

        Raises
        ------
        InputError
            If the query is invalid, or is not read-only and `write` is false.
        """
        return self.query_runner.run_cypher(
            text, parameters, write=write, **named_parameters
        ).to_dataframe()

    def server_start(self, *, browser: bool = False) -> ServerStatus:
        """Start the local server, and create the workspace if it does not exist.

        Parameters
        ----------
        browser
            Whether to serve Neo4j Browser too. A server that runs without it is restarted.

        Returns
        -------
        ServerStatus
            The server's addresses.

        Raises
        ------
        InputError
            If the workspace is on a remote server.
        """
        return server.start_server(self._context, browser=browser)

    def server_stop(self) -> ServerStatus:
        """Stop the local server, if it is running.

        Returns
        -------
        ServerStatus
            The status after the stop.

        Raises
        ------
        InputError
            If the workspace is on a remote server.
        """
        return server.stop_server(self._context)

    def server_reclaim(self) -> ServerStatus:
        """Free the space of deleted versions now, which a local server does in the background.

        Returns
        -------
        ServerStatus
            The status when no deleted version remains in the database.

        Raises
        ------
        NotFoundError
            If the local workspace does not exist.
        """
        return server.reclaim_space(self._context)

    def server_status(self) -> ServerStatus:
        """Return the server's status, without starting it or creating the workspace."""
        return server.get_server_status(self._context)

    def server_password(self) -> str | None:
        """Return the server's password, or None if it has none or the workspace does not exist."""
        return server.get_server_password(self._context)
