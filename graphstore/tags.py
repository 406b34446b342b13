"""Read and write tags, which share one namespace with runs and edits.

Users create and move their own tags. The tags of runs and their graphs move only when a version is
published.
"""

from wordstrata.core.errors import ConflictError, NotFoundError
from wordstrata.graphstore.database import Database, Transaction
from wordstrata.graphstore.runs import read_run
from wordstrata.graphstore.versions import Version


def list_tags(database: Database) -> dict[str, str]:
    """Return the exact reference of every tag in `database`, in order of tag name."""
    return database.execute_read(read_tags)


def check_name_available(database: Database, name: str) -> None:
    """Raise ConflictError if a run, an edit or a tag already has `name`."""
    database.execute_read(lambda transaction: assert_name_available(transaction, name))


def check_tag_assignable(database: Database, name: str, ref: str | None = None) -> None:
    """Check, before any expensive work, that a tag could be set without moving it.

    Parameters
    ----------
    database
        The store.
    name
        The tag's name.
    ref
        The exact reference of the version to tag, or None for a version that is not stored yet.

    Raises
    ------
    ConflictError
        If `name` is a run or an edit, or is a tag of another version.
    """
    database.execute_read(lambda transaction: _validate_tag(transaction, name, ref, move=False))


def set_tag(database: Database, name: str, version: Version, *, move: bool) -> str | None:
    """Point a user's tag to a version.

    Parameters
    ----------
    database
        The store.
    name
        The tag's name.
    version
        The version to tag.
    move
        Whether a tag that points to another version may be moved.

    Returns
    -------
    str or None
        The exact reference to which the tag pointed, if it existed.

    Raises
    ------
    ConflictError
        If `name` is a run or an edit, or the tag would move and `move` is false.
    NotFoundError
        If `version` was deleted.
    """
    return database.execute_locked_write(
        lambda transaction: write_tag(transaction, name, version.ref, move=move)
    )


def delete_tag(database: Database, name: str) -> str:
    """Delete a user's tag.

    Parameters
    ----------
    database
        The store.
    name
        The tag's name.

    Returns
    -------
    str
        The exact reference to which the tag pointed.

    Raises
    ------
    ConflictError
        If `name` is a run or an edit.
    NotFoundError
        If the tag does not exist.
    """

    def delete_tag_node(transaction: Transaction) -> str:
        if read_run(transaction, name):
            raise ConflictError(f"{name!r} is a run or an edit. Use `wordstrata delete {name}`.")
        if not (ref := read_tagged_ref(transaction, name)):
            raise NotFoundError(f"There is no tag {name!r}. `wordstrata log` lists the tags.")
        transaction.run_statement("delete_tag", name=name)
        return ref

    return database.execute_locked_write(delete_tag_node)


def read_tags(transaction: Transaction) -> dict[str, str]:
    """Return the exact reference of every tag as `transaction` sees it, in order of tag name."""
    return {row["name"]: row["ref"] for row in transaction.run_statement("list_tags")}


def read_tagged_ref(transaction: Transaction, name: str) -> str | None:
    """Return the exact reference to which the tag `name` points, or None if there is no tag."""
    rows = transaction.run_statement("resolve_reference", tag=name, iteration=None, offset=0)
    return rows[0]["tagged_ref"] if rows else None


def assert_name_available(transaction: Transaction, name: str) -> None:
    """Do the work of `check_name_available` for `name` inside `transaction`."""
    if transaction.run_statement("check_name_taken", name=name)[0]["is_taken"]:
        raise ConflictError(
            f"The name {name!r} is taken by a run, an edit or a tag. Choose another name."
        )


def write_tag(transaction: Transaction, name: str, ref: str, *, move: bool) -> str | None:
    """Do the work of `set_tag` for the version `ref` inside a locked `transaction`."""
    previous_ref = _validate_tag(transaction, name, ref, move=move)
    if not transaction.run_statement("set_tag", name=name, ref=ref):
        raise NotFoundError(f"{ref} was deleted by another process.")
    return previous_ref


def _validate_tag(
    transaction: Transaction, name: str, ref: str | None, *, move: bool
) -> str | None:
    """Return the tag's current reference, or raise ConflictError if it cannot point to `ref`."""
    if read_run(transaction, name):
        raise ConflictError(f"{name!r} is the name of a run or an edit. Choose another tag name.")
    current_ref = read_tagged_ref(transaction, name)
    if current_ref not in (None, ref) and not move:
        raise ConflictError(
            f"The tag {name!r} already points to {current_ref}. Choose another name, or move the "
            "tag with `wordstrata tag`."
        )
    return current_ref
