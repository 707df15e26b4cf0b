import pytest
from sqlalchemy import event, select

from agelens.db.group_commit import GroupCommit
from agelens.db.tables import AuditEntry
from agelens.errors import Conflict
from agelens.services import audit


def note(action):
    def work(session):
        audit.record(session, actor="test", action=action)
        session.flush()
        if action == "bad":
            raise Conflict("No.")
        return action

    return work


def submit_together(db, actions):
    writes = GroupCommit(db)
    with db.write():  # on SQLite, everything submitted meanwhile has to wait
        return [writes.submit(note(action)) for action in actions]


def test_writes_that_wait_together_share_a_commit(db):
    commits = []
    event.listen(db.engine, "commit", commits.append)
    futures = submit_together(db, "abcdefgh")
    assert [future.result() for future in futures] == list("abcdefgh")
    assert len(commits) <= 3


@pytest.mark.both_databases
def test_one_failure_in_a_group_takes_nothing_else_with_it(db):
    *before, bad, after = submit_together(db, ["a", "b", "c", "bad", "d"])
    assert isinstance(bad.exception(), Conflict)
    assert [future.result() for future in (*before, after)] == list("abcd")
    with db.read() as session:
        assert sorted(session.scalars(select(AuditEntry.action))) == list("abcd")
