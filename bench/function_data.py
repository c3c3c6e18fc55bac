"""The data of the functions suite."""

from . import marketplace
from .marketplace import (
    ADJECTIVES,
    FIRST_NAMES,
    MATERIALS,
    NOUNS,
    TAGS,
    create_table,
    draw_skewed_key,
    spread_over_year,
)
from .model import Dataset
from .sql import DETERMINISTIC_SETTINGS
from .suites.everyday import draw, one_of

SETTINGS = {**DETERMINISTIC_SETTINGS, "timezone": "America/New_York"}
NON_ASCII_WORDS = "Größe Café İstanbul Ürün Доставка Заказ Παραγγελία 配送 注文 Żółty Señal Bamboo"
ZONES = "America/New_York Europe/Berlin Asia/Kolkata Australia/Sydney America/Sao_Paulo Asia/Tokyo UTC"
FORMATS = "YYYY-MM-DD DD.MM.YYYY MM/DD/YY FMMonth-YYYY HH24:MI IYYY-IW Dy-HH12AM"
# The number of rows in `notes` for each row in a table of large values.
NOTES_PER_DOCUMENT = 25

REVIEW_TEXT = (
    f"concat_ws(' ', {one_of(50, 'Great Poor Decent Lovely Broken Solid')}, lower({one_of(51, MATERIALS)}),"
    f" {one_of(52, NOUNS)} || ',', {one_of(53, 'arrived shipped returned REFUNDED replaced')}, 'after',"
    f" 1 + {draw(54, 30)}, 'days.', {one_of(55, 'Order Order Ticket ref')}, '#' || {draw(56, 900_000)})"
)
REVIEW_DETAILS = (
    f"jsonb_build_object('rating', 1 + {draw(57, 5)}, 'verified', {draw(58, 4)} > 0,"
    f" 'device', jsonb_build_object('os', {one_of(59, 'ios android android windows linux')},"
    f" 'build', {draw(60, 5000)}), 'labels', jsonb_build_array({one_of(61, TAGS)}, {one_of(62, TAGS)}),"
    f" {one_of(63, 'coupon referrer referrer locale')}, {one_of(64, 'A1 B2 C3 NULL')})"
)


def create_main_dataset(row_count: int) -> Dataset:
    """The marketplace's customers, and `row_count` rows in each of page_views, reviews and payments."""
    created_at = spread_over_year(row_count)
    reviews = {
        "product_id bigint": draw_skewed_key(65, row_count // 10),
        "email text": f"{one_of(66, 'Anna ben Carlos dmitri emma Fatima george hana')} || '.'"
        f" || {draw(67, 200_000)} || {one_of(68, '@example.com @example.org @Example.NET @mail.test')}",
        "body text COLLATE libc_utf8": REVIEW_TEXT,
        "details jsonb": REVIEW_DETAILS,
    }
    payments = {
        "customer_id bigint": draw_skewed_key(69, row_count // 20),
        "created_at timestamptz": created_at,
        "settled_at timestamptz": f"CASE WHEN {draw(70, 10)} > 0"
        f" THEN {created_at} + {draw(71, 400_000)} * interval '1 s' END",
        "method text": one_of(72, "card card card wallet transfer invoice"),
        "currency char(3)": one_of(73, "USD USD USD EUR EUR GBP JPY BRL"),
        "installments integer": one_of(74, "0 1 1 1 3 6 12") + "::integer",
        "amount numeric(12, 2)": f"CASE WHEN n % 9973 = 0 THEN 'NaN' ELSE 1 + {draw(75, 90_000)} / 100.0 END",
        "fee numeric(8, 2)": f"CASE WHEN {draw(76, 5)} > 0 THEN {draw(77, 900)} / 100.0 END",
        "exchange_rate numeric(10, 6)": f"0.5 + {draw(78, 900_000)} / 1e6",
        "risk float8": f"(1 + {draw(79, 100_000)}) / 100001::float8",
        "rule_ids integer[]": f"(ARRAY[{draw(80, 40)}, {draw(81, 40)}, {draw(82, 40)}, {draw(83, 40)}])"
        f"[1:{draw(84, 5)}]",
        "flags text[]": f"ARRAY[{one_of(85, TAGS)}, {one_of(86, TAGS)}]",
        "coverage daterange": f"daterange(date '2025-01-01' + {draw(87, 365)},"
        f" date '2025-01-08' + {draw(87, 365)} + {draw(88, 90)})",
    }
    marketplace_tables = marketplace.create_tables(row_count)
    sql = [
        marketplace.CREATE_LIBC_COLLATION,
        marketplace_tables["customers"],
        marketplace_tables["page_views"],
        create_table("reviews", row_count, reviews),
        create_table("payments", row_count, payments),
        "VACUUM (FREEZE, ANALYZE)",
    ]
    return Dataset(f"a marketplace with {row_count:,} reviews and payments", sql, settings=SETTINGS)


def _create_document_table(name: str, storage: str, row_count: int) -> str:
    """Each value has about 4 kB before compression."""
    body = f"repeat({REVIEW_TEXT} || ' ', 70)"
    columns = {
        f"body text STORAGE {storage}": body,
        f"details jsonb STORAGE {storage}": f"{REVIEW_DETAILS} || jsonb_build_object('history', {body})",
    }
    return create_table(name, row_count, columns)


def create_control_dataset(row_count: int) -> Dataset:
    """Inputs on which a fast path or a cache does not apply."""
    notes = {
        "ascii_text text": REVIEW_TEXT,
        "non_ascii_text text": f"concat_ws(' ', {one_of(89, FIRST_NAMES)}, {one_of(90, NON_ASCII_WORDS)},"
        f" {one_of(91, ADJECTIVES)}, {one_of(92, NON_ASCII_WORDS)}, '№', {draw(93, 900_000)})",
        "details jsonb": REVIEW_DETAILS,
        "created_at timestamptz": f"timestamptz '2005-01-01 UTC' + {draw(94, 10**7)} * interval '1 min'",
        "amount numeric(12, 2)": f"1 + {draw(95, 90_000)} / 100.0",
        "like_pattern text": f"'%' || {one_of(96, NOUNS)} || '%#' || {draw(97, 100)} || '%'",
        "regex text": f"{one_of(96, NOUNS)} || ', .* #' || {draw(97, 100)}",
        "zone text": one_of(98, ZONES),
        "format text": one_of(99, FORMATS),
    }
    document_count = row_count // NOTES_PER_DOCUMENT
    sql = [
        marketplace.CREATE_LIBC_COLLATION,
        create_table("notes", row_count, notes),
        _create_document_table("compressed_documents", "MAIN", document_count),
        _create_document_table("external_documents", "EXTERNAL", document_count),
        """CREATE FUNCTION summarize_notes() RETURNS numeric LANGUAGE plpgsql AS $$
            DECLARE
                note notes;
                total numeric := 0;
            BEGIN
                FOR note IN SELECT * FROM notes WHERE id % 4 = 0 LOOP
                    IF note.ascii_text ILIKE '%lamp%' OR note.ascii_text ~ 'Ticket #[0-9]+' THEN
                        total := total + round(note.amount / (note.details ->> 'rating')::integer, 2);
                    END IF;
                    total := total + extract(hour FROM note.created_at) + length(lower(note.non_ascii_text))
                        + to_char(date_trunc('day', note.created_at), 'DDD')::integer;
                END LOOP;
                RETURN total;
            END $$""",
        "VACUUM (FREEZE, ANALYZE)",
    ]
    return Dataset(f"{row_count:,} notes", sql, settings=SETTINGS)
