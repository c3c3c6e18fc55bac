"""These use the real checkout and its debug build, with data of their own."""

import os
import shlex
import signal
import stat

import pytest
from checkouts import REAL_ROOT, Checkout, finish, read_until, wait_until


@pytest.fixture
def real(folder):
    checkout = Checkout(REAL_ROOT, {**os.environ, "PGSTACK_DATA": str(folder)})
    yield checkout
    checkout.pgstack("stop")


def pid_files(folder):
    return list(folder.glob("*/patched/data/postmaster.pid"))


def query(real, sql, status=0):
    return real.pgstack(f"run --debug -- -XAtqc {shlex.quote(sql)}", status)


def ask(session, word):
    session.stdin.write(f"select '{word}';\n")
    session.stdin.flush()
    read_until(session.stdout, word)


def open_session(real):
    session = real.spawn("./pgstack run --debug -- -XAtq")
    ask(session, "connected")
    return session


def test_run_keeps_data_and_stops_its_server(real, folder):
    real.env |= {"PGHOST": str(folder / "elsewhere"), "PGPORT": "1", "PGOPTIONS": "-c nonsense=1"}
    query(real, "create table kept as select 42")
    assert not pid_files(folder)
    assert query(real, "table kept").stdout == "42\n"
    assert "does not exist" in query(real, "table absent", 1).stderr
    assert not pid_files(folder)


def test_start_env_and_stop(real, folder):
    assert "./pgstack start" in real.refused("env")
    assert "./pgstack stop" in real.pgstack("start --debug").stderr
    [pid_file] = pid_files(folder)
    [socket] = folder.rglob(".s.PGSQL.5432")
    assert stat.S_IMODE(socket.stat().st_mode) == stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
    script = 'eval "$(./pgstack env)"; psql -XAt -c "show listen_addresses" -c "show data_directory"'
    assert real.run(f"sh -c '{script}'").stdout == f"\n{pid_file.parent}\n"

    assert "server is running" in query(real, "select").stderr
    assert "has stopped" in real.pgstack("stop").stderr
    assert not pid_files(folder)
    assert "not running" in real.pgstack("stop").stderr


def test_last_of_two_runs_stops_the_server_even_on_sigterm(real, folder):
    first, second = open_session(real), open_session(real)
    assert "server is running" in finish(first).stderr
    ask(second, "still here")
    second.terminate()
    second.wait()
    finish(second, 128 + signal.SIGTERM)
    assert not pid_files(folder)


def test_sigterm_while_the_server_starts(real, folder):
    session = real.spawn("./pgstack run --debug")
    wait_until(lambda: session.poll() is not None or list(folder.glob("*/patched/server.log")))
    session.terminate()
    session.wait()
    finish(session, 128 + signal.SIGTERM)
    [log] = folder.glob("*/patched/server.log")
    assert "database system is shut down" in log.read_text()
    assert not pid_files(folder)
