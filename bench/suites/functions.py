"""The built-in functions that applications call, at default settings.

The statements are chosen for what an application needs, whether or not a kernel exists.  Do not adapt one to
the code.
"""

import itertools
from collections.abc import Callable, Iterator

from ..function_data import create_control_dataset, create_main_dataset
from ..model import Case, Dataset, Suite, Sweep, Workload
from ..workloads.statement import ApplicationStatement
from ..workloads.transaction import Transaction
from .scan import MILLION

# Each case's title and SQL.  The first word of its name is its kind.
STATEMENTS = {
    "jsonb-filter": (
        "Reviews from one build, by a nested field",
        """SELECT id, details -> 'labels', details ->> 'coupon' FROM reviews
            WHERE details #>> '{device,build}' = '4711' AND details ->> 'verified' = 'true'""",
    ),
    "jsonb-group": (
        "Scroll depth by traffic source, with ->> and a cast",
        """SELECT properties ->> 'source', count(*), avg((properties ->> 'scroll')::integer) FROM page_views
            GROUP BY 1""",
    ),
    "jsonb-contains": (
        "Ratings of labeled reviews, with @>",
        """SELECT details -> 'rating', count(*) FROM reviews
            WHERE details @> '{"verified": true, "labels": ["gift"]}' GROUP BY 1""",
    ),
    "jsonb-subscript": (
        "Coupon use by platform, with subscripts and ?",
        """SELECT details['device']['os'], count(*) FILTER (WHERE details ? 'coupon'),
                sum(details['rating']::numeric)
            FROM reviews GROUP BY 1""",
    ),
    "fold-search": (
        "A search box over two columns, with ILIKE",
        """SELECT id, body FROM reviews WHERE body ILIKE '%bamboo lamp%' OR email ILIKE '%bamboo lamp%'
            ORDER BY product_id, id LIMIT 25""",
    ),
    "fold-prefix": (
        "Completion of an address, with ILIKE on a prefix",
        "SELECT id, email FROM reviews WHERE email ILIKE 'fatima.12%'",
    ),
    "fold-lower": (
        "Reviews that mention a refund, with lower() LIKE",
        "SELECT product_id % 10, count(*) FROM reviews WHERE lower(body) LIKE '%refund%' GROUP BY 1",
    ),
    "fold-orm": (
        "An ORM's case-insensitive match, with upper() LIKE",
        """SELECT status, count(*) FROM page_views WHERE upper(user_agent::text) LIKE upper('%iphone%')
            GROUP BY 1""",
    ),
    "text-domain": (
        "Reviews by email domain, with lower() and split_part()",
        "SELECT lower(split_part(email, '@', 2)), count(*) FROM reviews GROUP BY 1",
    ),
    "text-section": (
        "Traffic by site section, with left(), position() and starts_with()",
        """SELECT left(path, 5), count(*), count(*) FILTER (WHERE position('?' IN path) > 0) FROM page_views
            WHERE NOT starts_with(path, '/api/') GROUP BY 1""",
    ),
    "text-cleanup": (
        "Normalized text, with trim(), replace() and concatenation",
        """SELECT left(email, 1) || ':' || left(body, 4),
                max(length(trim(TRAILING '0123456789' FROM replace(body, ' #', ''))))
            FROM reviews GROUP BY 1""",
    ),
    "text-wildcard": (
        "Labels of reviews with short ticket numbers, by LIKE with _",
        """SELECT id, upper(left(email, 3)) || '-' || right(body, 5) FROM reviews
            WHERE body LIKE '%Ticket #_____'""",
    ),
    "match-alternation": (
        "Crawler traffic, by a case-insensitive alternation",
        "SELECT status, count(*) FROM page_views WHERE user_agent ~* 'bot|crawler|spider' GROUP BY 1",
    ),
    "match-literal": (
        "Reviews that cite a ticket, by a word and digits",
        r"SELECT id, product_id FROM reviews WHERE body ~ 'Ticket #7\d{2,4}$'",
    ),
    "match-validate": (
        "Addresses that fail an anchored pattern of classes",
        r"""SELECT email !~ '^[a-z0-9._+-]+@[a-z0-9-]+\.[a-z]{2,}$', count(*) FROM reviews GROUP BY 1""",
    ),
    "match-similar": (
        "Requests for two routes, with SIMILAR TO",
        """SELECT status, max(duration_ms) FROM page_views
            WHERE path SIMILAR TO '/(cart|api/v[0-9]/orders)/[0-9]+' GROUP BY 1""",
    ),
    "extract-route": (
        "Requests by route, with regexp_replace()",
        "SELECT regexp_replace(path, '[0-9]+$', ':id'), count(*) FROM page_views GROUP BY 1",
    ),
    "extract-domain": (
        "Reviews by email domain, with substring()",
        "SELECT substring(email FROM '@(.*)$'), count(*) FROM reviews GROUP BY 1",
    ),
    "extract-number": (
        "The longest delay that a review states, with a cast of a captured group",
        r"SELECT max(substring(body FROM 'after (\d+) days')::integer) FROM reviews WHERE id % 4 = 0",
    ),
    "extract-redact": (
        "An export with masked digits, with a global regexp_replace()",
        r"SELECT id, regexp_replace(body, '\d+', 'N', 'g') FROM reviews WHERE id % 10 = 0",
    ),
    "date-trunc": (
        "Daily revenue, with date_trunc()",
        "SELECT date_trunc('day', created_at), count(*), sum(fee) FROM payments GROUP BY 1",
    ),
    "date-bin": (
        "A dashboard's buckets, with date_bin()",
        """SELECT date_bin('6 hours', viewed_at, '2025-01-01'), avg(duration_ms) FROM page_views
            GROUP BY 1""",
    ),
    "date-heatmap": (
        "Weekday payments by hour, with extract() and date_part()",
        """SELECT extract(hour FROM created_at), count(*) FROM payments
            WHERE date_part('isodow', created_at) < 6 GROUP BY 1""",
    ),
    "date-label": (
        "Fees by month in another zone, with to_char() and AT TIME ZONE",
        """SELECT to_char(created_at AT TIME ZONE 'Europe/Berlin', 'YYYY-MM'), sum(fee) FROM payments
            GROUP BY 1""",
    ),
    "date-interval": (
        "Settlement delays, with differences and interval aggregates",
        """SELECT method, avg(settled_at - created_at), max(settled_at - created_at),
                count(*) FILTER (WHERE settled_at > created_at + interval '3 days')
            FROM payments GROUP BY 1""",
    ),
    "number-convert": (
        "Currency conversion, with division, round() and a NaN constant",
        """SELECT currency, sum(round(amount / exchange_rate, 2)) FROM payments WHERE amount <> 'NaN'
            GROUP BY 1""",
    ),
    "number-histogram": (
        "A histogram of amounts, with floor() and casts",
        "SELECT floor(amount / 50) * 50, count(*), sum((fee * 100)::bigint) FROM payments GROUP BY 1",
    ),
    "number-clamp": (
        "Capped fees, with NULLIF, GREATEST, LEAST and IS DISTINCT FROM",
        """SELECT method, sum(least(greatest(fee, 0.30), 5)), avg(nullif(installments, 0)) FROM payments
            WHERE fee IS DISTINCT FROM 0 GROUP BY 1""",
    ),
    "number-float": (
        "Risk scores on a log scale, with float functions",
        """SELECT ceil(ln(risk)), count(*), max(sqrt(risk) * amount::float8) FROM payments
            WHERE power(risk, 2) < 0.9 GROUP BY 1""",
    ),
    "container-any": (
        "Payments that triggered a rule, with = ANY (column)",
        "SELECT method, count(*) FROM payments WHERE 17 = ANY (rule_ids) GROUP BY 1",
    ),
    "container-overlap": (
        "Facet counts, with && and @> on arrays",
        """SELECT currency, count(*), count(*) FILTER (WHERE rule_ids @> '{3}') FROM payments
            WHERE flags && '{eco,gift}' GROUP BY 1""",
    ),
    "container-inet": (
        "Requests from two networks",
        """SELECT status, count(*) FROM page_views
            WHERE client_ip << '10.64.0.0/12' OR client_ip <<= '10.200.0.0/16' GROUP BY 1""",
    ),
    "container-range": (
        "Coverage on a day and in a month, with ranges",
        """SELECT method, count(*), count(*) FILTER (WHERE coverage @> date '2025-07-04') FROM payments
            WHERE coverage && daterange('2025-07-01', '2025-08-01') GROUP BY 1""",
    ),
    "container-subquery": (
        "Domestic and foreign payments, with hashed IN and NOT IN",
        """SELECT method, count(*),
                count(*) FILTER (WHERE customer_id IN (SELECT id FROM customers WHERE country = 'DE'))
            FROM payments WHERE customer_id NOT IN (SELECT id FROM customers WHERE country = 'US')
            GROUP BY 1""",
    ),
    "grouping-rollup": (
        "Fees with subtotals, with ROLLUP",
        "SELECT currency, method, count(*), sum(fee) FROM payments GROUP BY ROLLUP (currency, method)",
    ),
    "grouping-cube": (
        "A pivot table over three columns, with CUBE",
        """SELECT currency, method, installments, count(*), max(risk) FROM payments
            GROUP BY CUBE (currency, method, installments)""",
    ),
    "grouping-sets": (
        "Several facets in one scan, with GROUPING SETS and grouping()",
        """SELECT grouping(status, user_agent), status, user_agent, count(*), avg(duration_ms) FROM page_views
            GROUP BY GROUPING SETS (status, user_agent, ())""",
    ),
    "grouping-filtered": (
        "Large settled payments, with a partial ROLLUP and HAVING",
        """SELECT method, installments, sum(amount), avg(fee) FROM payments
            WHERE settled_at IS NOT NULL AND amount BETWEEN 300 AND 1000
            GROUP BY method, ROLLUP (installments) HAVING count(*) > 10""",
    ),
}
# The planner overestimates the number of time buckets, and would sort.
HASHED_KINDS = {"date", "grouping"}

COLLATIONS = {"c": '"C"', "libc": "libc_utf8", "builtin": "pg_c_utf8", "icu": '"unicode"'}
# The suffix of a case's name, the column that it searches, and its search term.
SEARCHES = [("", "ascii_text", "bamboo"), ("-non-ascii", "non_ascii_text", "café")]
SEARCH_OPERATORS = {"ilike": "ILIKE '%{}%'", "regex": r"~* '{} \w+'"}

CONTROLS: dict[str, tuple[str, Workload]] = {
    "non-ascii-case": (
        "lower() and upper() of text that is not ASCII",
        ApplicationStatement(
            "SELECT lower(left(non_ascii_text, 12)), max(upper(non_ascii_text)) FROM notes GROUP BY 1"
        ),
    ),
    "non-ascii-split": (
        "Substrings of text that is not ASCII",
        ApplicationStatement(
            """SELECT split_part(non_ascii_text, ' ', 2), sum(position('№' IN non_ascii_text)),
                    max(replace(right(non_ascii_text, 12), 'é', 'e'))
                FROM notes WHERE non_ascii_text LIKE '%№ _____%' GROUP BY 1"""
        ),
    ),
    "varying-like": (
        "An ILIKE pattern that changes on every row",
        ApplicationStatement("SELECT id FROM notes WHERE ascii_text ILIKE like_pattern"),
    ),
    "varying-regex": (
        "A regular expression that changes on every row",
        ApplicationStatement("SELECT ascii_text ~ regex, count(*) FROM notes WHERE id % 10 = 0 GROUP BY 1"),
    ),
    "varying-zone": (
        "A time zone that changes on every row",
        ApplicationStatement(
            """SELECT zone, max(created_at AT TIME ZONE zone), min(date_trunc('day', created_at, zone))
                FROM notes GROUP BY 1"""
        ),
    ),
    "varying-format": (
        "A to_char() format that changes on every row",
        ApplicationStatement("SELECT format, max(to_char(created_at, format)) FROM notes GROUP BY 1"),
    ),
    "single-prepared": (
        "A prepared statement that reads one row",
        Transaction(
            [
                r"""PREPARE get_note(bigint) AS SELECT details ->> 'rating', lower(non_ascii_text),
                        ascii_text ILIKE '%lamp%', substring(ascii_text FROM '#(\d+)'), round(amount / 7, 2),
                        to_char(created_at AT TIME ZONE 'Europe/Berlin', 'YYYY-MM-DD'),
                        date_trunc('day', created_at)
                    FROM notes WHERE id = $1"""
            ],
            "EXECUTE get_note({number})",
            execution_count=1000,
        ),
    ),
    "single-plpgsql": ("A PL/pgSQL loop", ApplicationStatement("SELECT summarize_notes()")),
    "single-index": (
        "An INSERT into a table with an expression index",
        Transaction(
            [
                "CREATE TEMPORARY TABLE indexed_notes (LIKE notes)",
                """CREATE INDEX ON indexed_notes (lower(non_ascii_text), (details ->> 'rating'),
                    date_trunc('day', created_at AT TIME ZONE 'Europe/Berlin'))""",
                "SET LOCAL enable_sort = off",
            ],
            "INSERT INTO indexed_notes SELECT * FROM notes WHERE id % 4 = 0",
            verification_query="""SELECT array_agg(id) FROM (SELECT id FROM indexed_notes
                ORDER BY lower(non_ascii_text), details ->> 'rating',
                    date_trunc('day', created_at AT TIME ZONE 'Europe/Berlin')) ordered""",
        ),
    ),
    "single-cursor": (
        "A cursor that is fetched ten rows at a time",
        Transaction(
            [
                """DECLARE matches CURSOR FOR SELECT id, upper(ascii_text), details #>> '{device,os}',
                        to_char(created_at, 'YYYY-MM-DD HH24:MI')
                    FROM notes WHERE ascii_text ILIKE '%order%'"""
            ],
            "FETCH 10 FROM matches",
            execution_count=500,
        ),
    ),
}


def create_case(
    name: str,
    title: str,
    workload: Workload,
    data: Callable[[int], Dataset],
    row_count: int,
    kind: str | None,
) -> Case:
    sweep = Sweep("rows", [row_count], least=20_000)
    return Case(name, title, data, lambda _: workload, sweep, group=kind, heavy=True)


def create_main_cases() -> Iterator[Case]:
    for name, (title, sql) in STATEMENTS.items():
        kind = name.partition("-")[0]
        workload = (
            Transaction(["SET LOCAL enable_sort = off"], sql, expected_plan="(Hash|Mixed)Aggregate")
            if kind in HASHED_KINDS
            else ApplicationStatement(sql)
        )
        yield create_case(name, title, workload, create_main_dataset, MILLION, kind)


def list_controls() -> Iterator[tuple[str, str, Workload]]:
    """Yields the name, title and workload of each case that must not be slower than on stock."""
    for (provider, collation), (suffix, column, term), (operator, condition) in itertools.product(
        COLLATIONS.items(), SEARCHES, SEARCH_OPERATORS.items()
    ):
        search = f"{column} COLLATE {collation} {condition.format(term)}"
        yield (
            f"{provider}-{operator}{suffix}",
            search,
            ApplicationStatement(f"SELECT id % 10, count(*) FROM notes WHERE {search} GROUP BY 1"),
        )
    for storage in ("compressed", "external"):
        yield (
            f"{storage}-text",
            f"Searches and substrings of {storage} text",
            ApplicationStatement(
                f"""SELECT left(body, 5), count(*) FILTER (WHERE body ~ 'Ticket #[0-9]')
                    FROM {storage}_documents WHERE body ILIKE '%oak%' OR starts_with(body, 'Great')
                    GROUP BY 1"""
            ),
        )
        yield (
            f"{storage}-jsonb",
            f"Fields of {storage} jsonb",
            ApplicationStatement(
                f"""SELECT details #>> '{{device,os}}', sum((details ->> 'rating')::integer)
                    FROM {storage}_documents WHERE details @> '{{"verified": true}}' GROUP BY 1"""
            ),
        )
    for name, (title, workload) in CONTROLS.items():
        yield name, title, workload


SUITE = Suite(
    "functions",
    series="functions",
    cases=[
        *create_main_cases(),
        *(create_case(*control, create_control_dataset, 50_000, None) for control in list_controls()),
    ],
    note="Default settings, with parallel query.  The cases after `functions-mean` are in no mean, and should"
    " lose nothing.",
    has_overall_mean=True,
)
