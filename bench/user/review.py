"""Comparing the answers to the user's statements, and explaining which plan nodes were not batched."""

import functools
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..installs import PATCHED
from ..model import Review
from ..servers import blamed
from ..target import Target
from ..workloads.statement import Answer, fetch_answer, time_statement
from .files import Statement
from .session import run_statements

SEED_RANDOM = "SELECT setseed(0)"
# The plan stays the same, but the leader runs all of it.
DISABLE_WORKERS = "SET max_parallel_workers = 0"
EXPLAIN = "EXPLAIN (ANALYZE, BATCHING, TIMING OFF, FORMAT JSON) "


def describe_batching(node: Mapping[str, Any]) -> Iterator[str]:
    """Yields a line for each node of a JSON plan that ran and for which EXPLAIN reports batching."""
    details = []
    if node.get("Batched Rows") or node.get("Undecided Rows"):
        details.append(f"{node['Batched Rows']:,.0f} rows batched, {node['Undecided Rows']:,.0f} undecided")
    if "Not Batched" in node:
        details.append(f"not batched: {node['Not Batched']}")
    if details and node["Actual Loops"]:
        mode = node.get("Partial Mode", "Simple").replace("Simple", "")
        relation = f" on {node['Relation Name']}" if "Relation Name" in node else ""
        yield f"{mode} {node['Node Type']}{relation}: {'; '.join(details)}".lstrip()
    for child in node.get("Plans", ()):
        yield from describe_batching(child)


def _explain_statement(target: Target, statement: Statement) -> list[str]:
    """Has the statement's effects, on which the following statements may depend."""
    if not statement.is_explainable:
        time_statement(target, statement.sql, statement.is_copy)
        return []
    result = target.session.execute(EXPLAIN + statement.sql).pgresult
    assert result is not None
    # A statement that a rule or IF NOT EXISTS rewrites has any number of plans.
    plans = json.loads((result.get_value(0, 0) or b"").decode(target.session.info.encoding))
    lines = Counter(line for plan in plans if "Plan" in plan for line in describe_batching(plan["Plan"]))
    return [line + f" ({count} nodes)" * (count > 1) for line, count in lines.items()]


def _get_content(answer: Answer) -> tuple[int, str]:
    return answer.row_count, answer.content_digest


def _format_row_count(answer: Answer) -> str:
    return f"{answer.row_count:,} row{'s' * (answer.row_count != 1)}"


def compare_answers(
    labels: Sequence[str], has_order_by: bool, get_answer: Callable[[str, str], Answer]
) -> tuple[str, bool]:
    """Returns a description of one statement's answers, and whether the installs disagree.

    `labels` has stock first.  get_answer(label, run) is the answer in the run "first", "second" or "serial".
    """
    stock, *others = labels

    def find_differing(run: str) -> list[str]:
        expected = _get_content(get_answer(stock, run))
        return [label for label in others if _get_content(get_answer(label, run)) != expected]

    expected = get_answer(stock, "first")
    rows = _format_row_count(expected)
    if not (differing := find_differing("first")):
        if has_order_by and any(get_answer(label, "first") != expected for label in others):
            return f"{rows}, equal but in another order, which is correct only if ORDER BY has ties", False
        return f"{rows}, equal on every install", False
    if not find_differing("serial"):
        return f"{rows}, equal only without parallel workers, which change the order of rows", False
    if _get_content(get_answer(stock, "second")) != _get_content(get_answer(stock, "serial")):
        return f"{rows}, not compared, because the answer on {stock} varies between runs", False
    counts = ", ".join(f"{_format_row_count(get_answer(label, 'first'))} on {label}" for label in differing)
    return f"DIFFERENT ANSWERS: {rows} on {stock}, {counts}", True


def review_statements(targets: Sequence[Target], name: str, statements: Sequence[Statement]) -> Review:
    by_label = {target.label: target for target in targets}

    @functools.cache
    def fetch_answers(label: str, run: str) -> list[Answer]:
        target = by_label[label]
        initial_sql = SEED_RANDOM if run == "first" else f"{SEED_RANDOM}; {DISABLE_WORKERS}"
        target.close()  # so that no run sees the process ID or the caches of another

        def execute(statement: Statement) -> Answer:
            return fetch_answer(target, statement.sql, statement.is_copy)

        with blamed(target, "A statement"):
            return run_statements(target, name, statements, execute, initial_sql)

    def compare_statement(index: int) -> tuple[str, bool]:
        has_order_by = statements[index].has_order_by
        return compare_answers(list(by_label), has_order_by, lambda *run: fetch_answers(*run)[index])

    comparisons = {index: compare_statement(index) for index, one in enumerate(statements) if one.is_measured}
    explanations: list[list[str]] = [[] for _ in statements]
    if patched := by_label.get(PATCHED):
        with blamed(patched, "EXPLAIN"):
            explain = functools.partial(_explain_statement, patched)
            explanations = run_statements(patched, name, statements, explain, SEED_RANDOM)
    lines = []
    for index, (description, _) in comparisons.items():
        lines.append(f"{name}:{statements[index].line}: {description}")
        lines += [f"  {line}" for line in explanations[index]]
    return Review(lines, has_mismatch=any(differs for _, differs in comparisons.values()))
