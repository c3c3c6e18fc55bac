"""An application's queries, on a schema with uuid and text keys, NULLs, jsonb and partitions."""

from ..model import Case, Dataset, Suite, Sweep
from ..sql import numbers, partitioned
from ..workloads.query import Query
from .everyday import draw, one_of
from .scan import MILLION, SETTINGS

ACCOUNTS = 2_000
AGENTS = 300


def key(kind: str, number: str) -> str:
    return f"md5('{kind}' || {number})::uuid"


def helpdesk(events: int) -> Dataset:
    tickets = events // 5
    moment = "timestamptz '2025-01-01 UTC' + n * (interval '365 days' / {})"
    sql = [
        "CREATE UNLOGGED TABLE accounts (id uuid PRIMARY KEY, name text, plan text, settings jsonb)",
        f"""INSERT INTO accounts SELECT {key("account", "n - 1")}, 'Company ' || n,
            {one_of(1, "free free free team team enterprise")},
            jsonb_build_object('region', {one_of(2, "eu us apac")}, 'seats', {draw(3, 500)})
            FROM {numbers(ACCOUNTS)}""",
        "CREATE UNLOGGED TABLE agents (login text PRIMARY KEY, team text)",
        f"""INSERT INTO agents SELECT 'agent.' || n - 1, {one_of(4, "billing core mobile api NULL")}
            FROM {numbers(AGENTS)}""",
        """CREATE UNLOGGED TABLE tickets (id uuid PRIMARY KEY, account uuid, subject text, assignee text,
            state text, opened timestamptz, closed timestamptz, rating smallint, fields jsonb)""",
        f"""INSERT INTO tickets SELECT {key("ticket", "n - 1")}, {key("account", draw(5, ACCOUNTS))},
            {one_of(6, "Cannot Slow Wrong Missing")} || ' ' || {one_of(7, "login export invoice search")},
            CASE WHEN {draw(8, 6)} > 0 THEN 'agent.' || {draw(9, AGENTS)} END,
            {one_of(10, "open pending solved solved solved solved")}, {moment.format(tickets)},
            CASE WHEN {draw(11, 4)} > 0 THEN {moment.format(tickets)} + {draw(12, 200)} * interval '1 h' END,
            nullif({draw(13, 6)}, 0), jsonb_build_object('source', {one_of(14, "mail chat phone")})
            FROM {numbers(tickets)}""",
        "CREATE INDEX ON tickets (account)",
        partitioned(
            "events (ticket uuid, at timestamptz, kind text, agent text, seconds integer, detail jsonb)",
            "ticket",
            12,
        ),
        f"""INSERT INTO events SELECT {key("ticket", draw(15, tickets))}, {moment.format(events)},
            {one_of(16, "comment comment comment assign status merge")},
            CASE WHEN {draw(17, 3)} > 0 THEN 'agent.' || {draw(18, AGENTS)} END, nullif({draw(19, 900)}, 0),
            jsonb_build_object('public', {draw(20, 2)} = 0, 'length', {draw(21, 2000)})
            FROM {numbers(events)}""",
        "CREATE INDEX ON events (ticket)",
        "VACUUM (FREEZE, ANALYZE)",
    ]
    return Dataset(f"a helpdesk with {events:,} events", sql, settings=SETTINGS, prewarm=True)


QUERIES = {
    "by-team": (
        "Events joined to a small table, and grouped",
        "SELECT team, count(*), sum(seconds) FROM events JOIN agents ON login = agent GROUP BY 1",
    ),
    "by-plan": (
        "Tickets joined on a uuid, and grouped",
        """SELECT plan, state, count(*), avg(rating) FROM tickets JOIN accounts a ON a.id = account
            GROUP BY 1, 2""",
    ),
    "three-way": (
        "Three tables",
        """SELECT name, sum(seconds) FROM events JOIN tickets t ON t.id = ticket
            JOIN accounts a ON a.id = account WHERE plan = 'enterprise' AND kind = 'comment'
            GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20""",
    ),
    "unassigned": (
        "A left join",
        """SELECT coalesce(team, 'nobody'), count(*) FROM tickets LEFT JOIN agents ON login = assignee
            WHERE closed IS NULL GROUP BY 1""",
    ),
    "untouched": (
        "An anti-join",
        """SELECT count(*) FROM tickets t
            WHERE NOT EXISTS (SELECT FROM events WHERE ticket = t.id AND kind = 'assign')""",
    ),
    "monthly": (
        "Grouped by month",
        "SELECT date_trunc('month', at), kind, count(*) FROM events GROUP BY 1, 2",
    ),
    "longest": ("Top ten", "SELECT * FROM events WHERE seconds > 0 ORDER BY seconds DESC, at LIMIT 10"),
    "json": (
        "A filter on jsonb",
        """SELECT agent, count(*) FROM events WHERE kind = 'comment' AND detail @> '{"public": true}'
            GROUP BY 1""",
    ),
    "time-to-close": (
        "Intervals and a jsonb key",
        "SELECT fields ->> 'source', avg(closed - opened) FROM tickets WHERE state = 'solved' GROUP BY 1",
    ),
    "distinct": (
        "count(DISTINCT)",
        "SELECT count(DISTINCT assignee) FROM tickets WHERE subject LIKE '%login'",
    ),
    "window": (
        "A window function",
        """SELECT count(*) FROM (SELECT row_number() OVER (PARTITION BY account ORDER BY opened DESC) AS n
            FROM tickets WHERE state <> 'solved') newest WHERE n <= 3""",
    ),
    "one-account": (
        "One account's history, by index",
        f"""SELECT subject, at, kind FROM tickets t JOIN events ON ticket = t.id
            WHERE account = {key("account", "7")} ORDER BY at""",
    ),
}


def case(name: str, title: str, sql: str) -> Case:
    query = Query(sql, plan=[], settings={"work_mem": "64MB"})
    size = Sweep("rows", [2 * MILLION], least=10_000)
    return Case(name, title, helpdesk, lambda _: query, size, group="helpdesk", heavy=True)


SUITE = Suite(
    "helpdesk",
    series="batch",
    cases=[case(name, *rest) for name, rest in QUERIES.items()],
    note="Serial plans, JIT off, work_mem 64 MB, all data in shared_buffers.",
)
