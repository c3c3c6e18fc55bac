"""The data of the application suite: an online marketplace, with its catalog, orders and access log."""

from collections.abc import Mapping

from .model import Dataset
from .sql import DETERMINISTIC_SETTINGS, numbers
from .suites.everyday import draw, one_of

FIRST_NAMES = "Anna Ben Carlos Dmitri Emma Fatima George Hana Ivan José Kim Lena Mary Noah Olga Søren"
LAST_NAMES = "Smith Johnson Müller Garcia Kowalski Nguyen Anderson Rossi Tanaka Dubois McDonald Silva"
ADJECTIVES = "Wireless Organic Compact Vintage Waterproof Folding Heavy-Duty Handmade Smart Portable"
MATERIALS = "Steel Oak Cotton Leather Bamboo Glass Ceramic Wool"
NOUNS = "Keyboard Lamp Backpack Kettle Chair Headphones Jacket Notebook Blender Tent Clock Mug"
TAGS = "sale new eco gift outdoor kitchen office kids premium refurbished bundle imported"
CREATE_LIBC_COLLATION = "CREATE COLLATION libc_utf8 (provider = libc, locale = 'C.UTF-8')"
USER_AGENTS = """ARRAY[
    'Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/%s.0 Safari/537.36',
    'Mozilla/5.0 (Linux; Android 15) AppleWebKit/537.36 Chrome/%s.0 Mobile Safari/537.36',
    'Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) Mobile/15E%s Safari/604.1',
    'Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/%s.0',
    'Mozilla/5.0 (compatible; ExampleBot/2.%s)']"""


def draw_skewed_key(salt: int, row_count: int) -> str:
    """A key from 1 to `row_count`.  Low keys are the most frequent, and some never occur."""
    return f"1 + {draw(salt, row_count)}::bigint * {draw(salt + 100, 1000)} / 1000"


def spread_over_year(row_count: int) -> str:
    return f"timestamptz '2025-01-01 UTC' + n * (interval '8760 h' / {row_count})"


def create_table(name: str, row_count: int, columns: Mapping[str, str]) -> str:
    """`columns` maps each column's definition to its value in row n.  The primary key `id` is added."""
    return f"""CREATE UNLOGGED TABLE {name} (id bigint, {", ".join(columns)});
        INSERT INTO {name} SELECT n, {", ".join(columns.values())} FROM {numbers(row_count)};
        ALTER TABLE {name} ADD PRIMARY KEY (id)"""


def create_tables(view_count: int) -> dict[str, str]:
    """The SQL for each table.  Their sizes are proportional to `view_count`, the row count of page_views."""
    customer_count, product_count = view_count // 20, view_count // 10
    order_count, item_count = view_count // 4, view_count // 2
    placed_at = spread_over_year(order_count)
    customers = {
        "name text": f"{one_of(1, FIRST_NAMES)} || ' ' || {one_of(2, LAST_NAMES)}",
        "email varchar(254)": f"{one_of(1, FIRST_NAMES)} || '.' || n"
        f" || {one_of(3, '@example.com @example.org @Example.NET @mail.test')}",
        "country char(2)": one_of(4, "US US US DE DE FR GB JP BR IN"),
        "created_at timestamptz": f"{spread_over_year(customer_count)} - interval '4000 h'",
    }
    # Most clusters use a libc locale.  The benchmark's own default is the builtin provider.
    products = {
        "title text COLLATE libc_utf8": f"concat_ws(' ', {one_of(5, ADJECTIVES)}, {one_of(6, MATERIALS)},"
        f" {one_of(7, NOUNS)}, 'No.', n)",
        "description text COLLATE libc_utf8": f"concat_ws(' ', 'A', {one_of(8, ADJECTIVES)}, 'design in',"
        f" {one_of(9, MATERIALS)}, 'for daily use. Measures', 5 + {draw(10, 90)}, {one_of(11, 'cm mm in')},"
        f" 'and ships with a', 1 + {draw(12, 5)} || '-year warranty.')",
        "category text": one_of(13, "home garden electronics clothing toys sports books beauty"),
        "tags text[]": f"ARRAY[{one_of(14, TAGS)}, {one_of(15, TAGS)}, {one_of(16, TAGS)}]",
        "price numeric(10, 2)": f"1 + {draw(17, 30_000)} / 100.0",
    }
    orders = {
        "customer_id bigint": draw_skewed_key(18, customer_count),
        "status text": one_of(19, "pending paid shipped delivered delivered delivered refunded"),
        "placed_at timestamptz": placed_at,
        "delivered_at timestamptz": f"CASE WHEN {draw(19, 7)} >= 3"
        f" THEN {placed_at} + (600 + {draw(20, 9000)}) * interval '1 min' END",
        "total numeric(12, 2)": f"5 + {draw(21, 60_000)} / 100.0",
        "exchange_rate numeric(10, 6)": f"0.5 + {draw(22, 900_000)} / 1e6",
        "address text": f"concat_ws(' ', 1 + {draw(23, 400)}, {one_of(24, LAST_NAMES)}, 'Street,',"
        f" 10000 + {draw(25, 80_000)}, {one_of(26, 'Springfield Riverside Fairview Kingston')})",
    }
    order_items = {
        "order_id bigint": f"1 + (n - 1 + {draw(27, 3)}) / 2 % {order_count}",
        "product_id bigint": draw_skewed_key(28, product_count),
        "quantity integer": f"1 + {draw(29, 4)}",
        "unit_price numeric(10, 2)": f"1 + {draw(30, 30_000)} / 100.0",
    }
    page_views = {
        "session_id uuid": f"md5((n / 4 + {draw(31, 20)})::text)::uuid",
        "customer_id bigint": f"CASE WHEN {draw(32, 5)} < 3 THEN {draw_skewed_key(33, customer_count)} END",
        "viewed_at timestamptz": spread_over_year(view_count),
        "client_ip inet": f"inet '10.0.0.0' + {draw(34, 60_000)} * 251",
        "path text": f"{one_of(35, '/products/ /products/ /products/ /Search?page= /cart/ /api/v2/orders/')}"
        f" || {draw_skewed_key(36, product_count)}",
        "status smallint": f"{one_of(37, '200 200 200 200 200 200 304 302 404 500')}::smallint",
        "duration_ms float8": f"{draw(38, 1000)} * {draw(39, 1000)} / 512::float8",
        "user_agent text": f"format(({USER_AGENTS})[1 + {draw(40, 5)}], 120 + {draw(41, 20)})",
        "properties jsonb": f"jsonb_build_object('source', {one_of(42, 'direct search email ads social')},"
        f" 'variant', {one_of(43, 'a b')}, 'scroll', {draw(44, 101)})",
    }
    return {
        "customers": create_table("customers", customer_count, customers),
        "products": create_table("products", product_count, products),
        "orders": create_table("orders", order_count, orders),
        "order_items": create_table("order_items", item_count, order_items),
        "page_views": create_table("page_views", view_count, page_views),
    }


def create_dataset(view_count: int) -> Dataset:
    sql = [
        CREATE_LIBC_COLLATION,
        *create_tables(view_count).values(),
        "CREATE INDEX ON orders (customer_id)",
        "CREATE INDEX ON order_items (order_id)",
        "CREATE INDEX ON page_views (viewed_at)",
        "VACUUM (FREEZE, ANALYZE)",
    ]
    settings = {**DETERMINISTIC_SETTINGS, "timezone": "UTC"}
    return Dataset(f"a marketplace with {view_count:,} page views", sql, settings=settings)
