"""The statements of a web application, at default settings.

They are chosen for what the application needs, whether or not a kernel exists.  Do not adapt one to the code.
"""

from ..marketplace import create_dataset
from ..model import Case, Suite, Sweep
from ..workloads.statement import ApplicationStatement
from .scan import MILLION

# Each case's title and SQL.  The first word of its name is its category.
STATEMENTS = {
    "types-json-group": (
        "An A/B test's results, from jsonb fields",
        """SELECT properties ->> 'variant', count(*), avg((properties ->> 'scroll')::integer)
            FROM page_views WHERE status = 200 GROUP BY 1""",
    ),
    "types-json-contains": (
        "A campaign's slowest views, by jsonb containment",
        """SELECT id, path, viewed_at FROM page_views
            WHERE properties @> '{"source": "email", "scroll": 100}'
            ORDER BY duration_ms DESC, id LIMIT 50""",
    ),
    "types-array": (
        "Facet counts for products with certain tags",
        """SELECT category, count(*), min(price), max(price) FROM products
            WHERE tags && '{eco,gift}' AND NOT 'refurbished' = ANY (tags) GROUP BY 1""",
    ),
    "types-inet": (
        "The subnets of a network that cause the most errors",
        """SELECT network(set_masklen(client_ip, 24)), count(*) FROM page_views
            WHERE client_ip << '10.64.0.0/10' AND status >= 400 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20""",
    ),
    "case-search": (
        "A search box over two columns, with ILIKE",
        """SELECT id, title, price FROM products
            WHERE title ILIKE '%bamboo lamp%' OR description ILIKE '%bamboo lamp%'
            ORDER BY price, id LIMIT 25""",
    ),
    "case-customer": (
        "A customer by email address or name, with lower()",
        "SELECT * FROM customers WHERE lower('José Müller') IN (lower(email), lower(name))",
    ),
    "case-orm": (
        "An ORM's count of case-insensitive matches, with upper()",
        "SELECT count(*) FROM page_views WHERE upper(path::text) LIKE upper('%search%')",
    ),
    "regex-bots": (
        "Crawler traffic, by a case-insensitive alternation",
        "SELECT status, count(*) FROM page_views WHERE user_agent ~* '(bot|crawler|spider)/' GROUP BY 1",
    ),
    "regex-routes": (
        "Requests by route, with regexp_replace()",
        """SELECT regexp_replace(path, '[0-9]+', ':id'), count(*), max(duration_ms) FROM page_views
            WHERE viewed_at >= '2025-10-01' GROUP BY 1""",
    ),
    "regex-validate": (
        "Addresses that fail an anchored pattern",
        r"SELECT id, email FROM customers WHERE email !~ '^[A-Za-z0-9._+-]+@[A-Za-z0-9-]+\.[A-Za-z]{2,}$'",
    ),
    "regex-extract": (
        "Orders by postal area, with a capturing group",
        r"SELECT substring(address FROM ', (\d{2})\d{3} '), sum(total) FROM orders GROUP BY 1",
    ),
    "time-hourly": (
        "A dashboard's hourly buckets, with date_trunc()",
        """SELECT date_trunc('hour', viewed_at), count(*), count(*) FILTER (WHERE status >= 500)
            FROM page_views WHERE viewed_at >= '2025-04-01' GROUP BY 1 ORDER BY 1""",
    ),
    "time-local-month": (
        "Revenue by local month, with to_char() and AT TIME ZONE",
        """SELECT to_char(placed_at AT TIME ZONE 'America/New_York', 'YYYY-MM'), sum(total) FROM orders
            WHERE status <> 'refunded' GROUP BY 1 ORDER BY 1""",
    ),
    "time-heatmap": (
        "Traffic by weekday and hour, with extract()",
        """SELECT extract(isodow FROM viewed_at), extract(hour FROM viewed_at), count(*) FROM page_views
            GROUP BY 1, 2""",
    ),
    "arithmetic-currency": (
        "Currency conversion, with numeric division and round()",
        "SELECT status, count(*), sum(round(total / exchange_rate, 2)) FROM orders GROUP BY 1",
    ),
    "arithmetic-interval": (
        "Delivery times, with interval arithmetic",
        """SELECT count(*), avg(delivered_at - placed_at), max(delivered_at - placed_at),
            count(*) FILTER (WHERE delivered_at > placed_at + interval '5 days')
            FROM orders WHERE delivered_at IS NOT NULL""",
    ),
    "arithmetic-rollup": (
        "Sales with subtotals, with ROLLUP",
        """SELECT category, quantity, sum(quantity * unit_price) FROM order_items
            JOIN products p ON p.id = product_id GROUP BY ROLLUP (category, quantity)""",
    ),
    "sort-distinct-count": (
        "Sessions for each status, with count(DISTINCT)",
        "SELECT status, count(DISTINCT session_id), count(DISTINCT customer_id) FROM page_views GROUP BY 1",
    ),
    "sort-percentiles": (
        "Latency percentiles",
        """SELECT percentile_cont(ARRAY[0.5, 0.95, 0.99]) WITHIN GROUP (ORDER BY duration_ms) FROM page_views
            WHERE status < 500""",
    ),
    "sort-distinct-on": (
        "Each customer's last page, with DISTINCT ON",
        """SELECT DISTINCT ON (customer_id) customer_id, path, viewed_at FROM page_views
            WHERE customer_id IS NOT NULL ORDER BY customer_id, viewed_at DESC""",
    ),
    "sort-union": (
        "Active customer-days from two tables, with UNION",
        """SELECT count(*) FROM (SELECT customer_id, placed_at::date FROM orders
            UNION SELECT customer_id, viewed_at::date FROM page_views WHERE customer_id IS NOT NULL) days""",
    ),
    "sort-window": (
        "Order value by repeat purchase, with window functions",
        """SELECT least(sequence, 10), count(*), avg(total - previous) FROM (
                SELECT total, row_number() OVER w AS sequence, lag(total) OVER w AS previous FROM orders
                WINDOW w AS (PARTITION BY customer_id ORDER BY placed_at)) numbered
            GROUP BY 1""",
    ),
    "spill-sessions": (
        "The distribution of session lengths",
        """SELECT views, count(*), sum(errors) FROM (
                SELECT count(*) AS views, count(*) FILTER (WHERE status >= 400) AS errors FROM page_views
                GROUP BY session_id) sessions
            GROUP BY 1""",
    ),
    "spill-funnel": (
        "Where visitors go after a product page, by a self-join",
        """SELECT product.path, count(*), count(*) FILTER (WHERE later.path LIKE '/cart/%')
            FROM page_views product JOIN page_views later USING (session_id)
            WHERE product.path LIKE '/products/%' AND later.path NOT LIKE '/products/%'
                AND later.viewed_at > product.viewed_at
            GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 20""",
    ),
    "spill-repurchases": (
        "Products that a customer bought more than once",
        """SELECT customer_id, product_id, count(*), sum(quantity * unit_price), max(address) FROM orders o
            JOIN order_items ON order_id = o.id GROUP BY 1, 2 HAVING count(*) > 1""",
    ),
    "lookup-not-in": (
        "Products that never sold at a high price, with NOT IN",
        """SELECT category, count(*) FROM products
            WHERE id NOT IN (SELECT product_id FROM order_items WHERE unit_price > 250) GROUP BY 1""",
    ),
    "lookup-correlated": (
        "A customer list with correlated subqueries",
        """SELECT name, (SELECT count(*) FROM orders WHERE customer_id = c.id),
                (SELECT max(placed_at) FROM orders WHERE customer_id = c.id AND status = 'delivered')
            FROM customers c WHERE country = 'DE'""",
    ),
    "lookup-range": (
        "Two months of traffic, by an index range",
        """SELECT status, count(*), max(duration_ms) FROM page_views
            WHERE viewed_at >= '2025-06-01' AND viewed_at < '2025-08-01' GROUP BY 1""",
    ),
    "bulk-export": (
        "A CSV export, with COPY TO",
        "COPY (SELECT * FROM orders WHERE status <> 'pending') TO STDOUT (FORMAT csv, HEADER)",
    ),
    "bulk-snapshot": (
        "A reporting table, with CREATE TABLE AS",
        """CREATE TABLE report AS SELECT order_id, product_id, quantity, quantity * unit_price AS amount
            FROM order_items""",
    ),
    "bulk-cte": (
        "Slow requests against the mean, from a CTE that is read twice",
        """WITH served AS (SELECT path, status, duration_ms FROM page_views WHERE status <> 304)
            SELECT status, count(*) FROM served
            WHERE duration_ms > 3 * (SELECT avg(duration_ms) FROM served) GROUP BY 1""",
    ),
}
CREATED_TABLES = {"bulk-snapshot": "report"}


def create_case(name: str, title: str, sql: str) -> Case:
    statement = ApplicationStatement(sql, CREATED_TABLES.get(name))
    sweep = Sweep("rows", [MILLION], least=20_000)
    return Case(name, title, create_dataset, lambda _: statement, sweep, group="application", heavy=True)


SUITE = Suite(
    "application",
    series="batch",
    cases=[create_case(name, *rest) for name, rest in STATEMENTS.items()],
    note="Default settings, with parallel query.  Planning and sending the rows are timed.",
)
