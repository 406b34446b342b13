"""Complete or delete a run that has no version of its own."""

from wordstrata.core.constants import RunStatus
from wordstrata.graphstore.database import Database, Transaction
from wordstrata.graphstore.draft_writer import OwnershipLostError
from wordstrata.graphstore.reclamation import abandon_drafts, delete_abandoned_drafts
from wordstrata.graphstore.runs import RunRecord, read_run


def complete_empty_run(database: Database, run: RunRecord) -> None:
    """Complete a continued run without a step, so that its name resolves to its start version.

    Parameters
    ----------
    database
        The store.
    run
        The result of `begin_run`.

    Raises
    ------
    OwnershipLostError
        If another process has taken over or deleted the run.
    """

    def mark_complete(transaction: Transaction) -> None:
        stored_run = read_run(transaction, run.name)
        if not stored_run or stored_run.owner_token != run.owner_token:
            raise OwnershipLostError
        properties = {"status": RunStatus.COMPLETE.value, "owner": None}
        transaction.run_statement("update_run", name=run.name, properties=properties)
        transaction.run_statement("set_tag", name=run.name, ref=run.start_ref)

    database.execute_locked_write(mark_complete)


def delete_empty_run(database: Database, name: str) -> None:
    """Delete the run `name` with its tags and drafts, unless it has published a step."""

    def delete_run(transaction: Transaction) -> list[int]:
        run = read_run(transaction, name)
        if not run or run.step_count:
            return []
        transaction.run_statement("delete_run", name=name)
        return abandon_drafts(transaction, run=name)

    if draft_ids := database.execute_locked_write(delete_run):
        delete_abandoned_drafts(database, draft_ids=draft_ids)
