"""A pytest plugin.  PgBouncer makes up a process ID at login; asyncpg's tests expect the backend's."""

import weakref

from asyncpg import connection

_connect = connection.connect
_pids = weakref.WeakKeyDictionary()


async def connect(*args, **kwargs):
    new = await _connect(*args, **kwargs)
    _pids[new] = await new.fetchval("SELECT pg_backend_pid()")
    return new


connection.connect = connect
connection.Connection.get_server_pid = lambda self: _pids[self]
