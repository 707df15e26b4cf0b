import pytest

from agelens.errors import InvalidInput
from agelens.services import credentials
from tests.support.processes import run


def test_a_password_is_set_and_reset_by_command(db, config):
    run(config, "user", "add", "Reader", stdin="the first password\n")
    assert run(config, "user", "list").stdout == "reader\tresearcher\n"
    run(config, "user", "password", "reader", stdin="the second password\r\n")
    assert credentials.check_password(db, "reader", "the second password", address="")
    with pytest.raises(InvalidInput):
        credentials.check_password(db, "reader", "the first password", address="")


def test_a_mistake_gets_one_line_and_no_traceback(config):
    done = run(config, "invite", "missing", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: There is no study named")
    assert len(done.stderr.splitlines()) == 1
