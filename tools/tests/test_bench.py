"""The benchmark's own arithmetic and checks.  No server is needed."""

import collections
import dataclasses
import re
import struct
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import pytest

from bench import options, plots, runner, suites, table
from bench.model import Case, Dataset, Metric, Point, Suite, Sweep, Workload
from bench.results import Result, add_shares, percentile, spread, with_means
from bench.tpc.answers import difference
from bench.workloads import wire
from bench.workloads.notify import Probes, account
from bench.workloads.pgbench import parse_report
from bench.workloads.tpc import Answered
from pgstack.process import Failure

RATE, TIME = Metric("rate", "1/s", "higher"), Metric("time", "ms", "lower")
needs_duckdb = pytest.mark.skipif(not options.has_duckdb(), reason="DuckDB's TPC extensions need Python 3.14")


class Recorder(Workload):
    def __init__(self, digests=None):
        self.digests = digests or {}
        self.trials = []

    def check(self, target):
        return self.digests.get(target.label)

    def measure(self, target, seconds):
        self.trials.append(target.label)
        return {RATE: len(self.trials)}


def result(name="case", size=8, workload=None, share_of=None, **rates):
    case = Case(name, "Title", lambda _: Dataset("none"), lambda _: workload, Sweep("clients", [8]), share_of)
    found = Result(Point(Suite("suite", "series", [], "A note."), case, size))
    for label, values in rates.items():
        for value in values:
            found.add(label, {RATE: value, TIME: 1000 / value})
    return found


def test_percentile_is_by_nearest_rank():
    values = list(range(200, 0, -1))
    assert [percentile(values, percent) for percent in (0, 50, 99, 100)] == [1, 100, 198, 200]
    assert percentile([7], 99) == 7


def test_spread():
    assert spread([90, 100, 130]) == pytest.approx(0.2)
    assert spread([0, 0]) == 0


def test_above_one_is_better_for_rates_and_for_times():
    found = result(stock=[90, 100, 500], patched=[200, 200, 200])
    assert found.ratio(RATE, "patched") == found.ratio(TIME, "patched") == 2


def test_a_share_is_of_the_same_install_at_the_same_size():
    part, alone = (result("part", size, share_of="whole", stock=[10], patched=[90]) for size in (8, 1))
    add_shares([part, alone, result("whole", stock=[50], patched=[100])])
    assert list(part.samples.values())[-1] == {"stock": [20], "patched": [90]}
    assert list(alone.samples) == [RATE, TIME]


def grouped(times, size=8):
    """Results for some of the cases a and b, which form a group, and c, which does not."""
    cases = {name: result(name).point.case for name in "abc"}
    cases |= {name: dataclasses.replace(cases[name], group="pair") for name in "ab"}
    suite = Suite("suite", "series", list(cases.values()), "A note.")
    return [
        Result(Point(suite, cases[name], size), {TIME: {"stock": stock, "patched": patched}})
        for name, (stock, patched) in times.items()
    ]


def test_a_mean_follows_its_group():
    found = with_means(grouped({"a": ([2, 4], [1, 1]), "b": ([8, 16], [1, 4]), "c": ([99, 99], [1, 1])}))
    assert [one.point.case.name for one in found] == ["a", "b", "pair-mean", "c"]
    assert found[2].samples[TIME] == {"stock": pytest.approx([4, 8]), "patched": pytest.approx([1, 2])}
    assert found[2].mean_of == ["suite/a", "suite/b"]


def test_a_mean_needs_every_case_and_keeps_sizes_apart():
    a, b = ({name: ([1], [1])} for name in "ab")
    assert len(with_means(grouped(a))) == 1
    found = with_means([*grouped(a, 1), *grouped(a, 5), *grouped(b, 1), *grouped(b, 5)])
    assert [str(one.point) for one in found[4:]] == [
        "suite/pair-mean, 1 client",
        "suite/pair-mean, 5 clients",
    ]


def test_an_overall_mean_weights_groups_equally_and_needs_all_of_them():
    groups = {"a": "pair", "b": "pair", "c": "single", "d": None}
    cases = [dataclasses.replace(result(name).point.case, group=group) for name, group in groups.items()]
    suite = Suite("suite", "series", cases, "A note.", has_overall_mean=True)
    results = [
        Result(Point(suite, case, 8), {TIME: {"stock": [time], "patched": [1]}})
        for case, time in zip(cases, [2, 8, 16, 99], strict=True)
    ]
    found = {one.point.case.name: one for one in with_means(results)}
    assert list(found) == ["a", "b", "pair-mean", "c", "single-mean", "suite-mean", "d"]
    assert found["suite-mean"].ratio(TIME, "patched") == pytest.approx(8)
    assert [one.point.case.name for one in with_means(results[1:])] == ["b", "c", "single-mean", "d"]


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0"), (0.01234, "0.0123"), (9.996, "10.0"), (123.4, "123"), (40700.2, "40,700")]
)
def test_numbers(value, text):
    assert table.number(value) == text


def test_table():
    lines = table.markdown([result(stock=[900, 1000, 1100], patched=[2500] * 3)]).splitlines()
    assert lines[:6] == [
        "### suite",
        "",
        "| Case | Size      | Measure    |      stock |   patched |     ratio |",
        "| ---- | --------- | ---------- | ---------: | --------: | --------: |",
        "| case | 8 clients | rate (1/s) | 1,000 ±10% | 2,500 ±0% | **2.50x** |",
        "|      |           | time (ms)  |  1.00 ±10% | 0.400 ±0% |     2.50x |",
    ]


def test_plots(tmp_path):
    plots.draw([result(size=n, stock=[9, 10], patched=[n, 300 * n], other=[5, 6]) for n in (1, 8)], tmp_path)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["suite-case.png", "summary.png"]


TARGETS = [SimpleNamespace(label="stock"), SimpleNamespace(label="patched")]


def test_rounds_alternate_after_a_warm_up():
    workload = Recorder()
    found = result(workload=workload)
    runner.measure(TARGETS, found, rounds=3, seconds=1, warm=False)
    assert found.samples[RATE] == {"stock": [3, 6, 7], "patched": [4, 5, 8]}


def test_different_rows_fail_before_any_timing():
    workload = Recorder({"stock": "10 abc", "patched": "9 def"})
    with pytest.raises(Failure, match="different rows"):
        runner.measure(TARGETS, result(workload=workload), rounds=1, seconds=1, warm=False)
    assert not workload.trials


def message(kind, body):
    return kind + struct.pack("!I", len(body) + 4) + body


def notification(channel, payload):
    return message(b"A", b"\0\0\0\1" + channel + b"\0" + payload + b"\0")


def test_a_notification_arrives_with_its_last_byte_wherever_a_read_ends():
    first = notification(b"a", b"")
    stream = first + message(b"C", b"NOTIFY\0") + wire.READY + notification(b"b", b"text")
    for cut in range(len(stream)):
        got = list(wire.notifications([(1.0, stream[:cut]), (2.0, stream[cut:])]))
        assert got == [(1.0 if cut >= len(first) else 2.0, b"a", b""), (2.0, b"b", b"text")]


@pytest.mark.parametrize(
    ("stream", "complaint"),
    [(message(b"E", b"SERROR\0Mqueue full\0\0"), "queue full"), (notification(b"a", b"")[:-1], "incomplete")],
)
def test_bad_streams(stream, complaint):
    with pytest.raises(Failure, match=complaint):
        wire.check([(0.0, stream)])


@pytest.fixture
def probes():
    found = Probes(["a"])
    assert found.next() == "NOTIFY a, 'probe0'"
    found.sent[b"probe0"] = 1.5
    return found


GOT = [(1.0, b"a", b""), (2.0, b"a", b"probe0"), (3.0, b"a", b"")]


def test_deliveries(probes):
    got = account([("a", GOT), ("a", GOT), ("b", [(4.0, b"b", b"")])], 3, b"", probes)
    assert dataclasses.astuple(got) == (1.0, 4.0, 1, [0.5, 0.5])


@pytest.mark.parametrize(
    ("listeners", "complaint"),
    [
        ([GOT[:2]], "2 notifications were sent, but 1 arrived"),
        ([[*GOT, GOT[0]]], "but 3 arrived"),
        ([GOT, GOT[1:]], "got 2, and another 1"),
        ([GOT[::2]], "lost a probe"),
        ([[*GOT, (4.0, b"a", b"garbage")]], "never sent"),
        ([[*GOT, (4.0, b"b", b"")]], "another channel"),
    ],
)
def test_wrong_deliveries(probes, listeners, complaint):
    with pytest.raises(Failure, match=complaint):
        account([("a", got) for got in listeners], 2, b"", probes)


def test_pgbench_report():
    report = parse_report("number of transactions actually processed: 500\ntps = 250.000 (without ...)\n")
    assert (report.transactions, report.seconds) == (500, 2)
    with pytest.raises(Failure, match="no transaction"):
        parse_report("number of transactions actually processed: 0\n")


ANSWER = [["MAIL", "25.575154611454693", ""], ["AIR", "532348211.65", "1995-03-11"]]
AIR, MAIL = (
    ("AIR   ", Decimal("532348211.6500"), "1995-03-11"),
    ("MAIL", Decimal("25.5751546114546921"), None),
)


def test_answers_may_differ_in_order_padding_and_precision():
    assert difference(ANSWER, [AIR, MAIL]) is None


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ([("AIR", Decimal("532348211.66"), AIR[2]), MAIL], "but got 'AIR', 532348211.66"),
        ([AIR, (*MAIL[:2], 0)], "but got 'MAIL'"),
        ([AIR[:2], MAIL], "expected 'AIR'"),
        ([AIR], "but got no row"),
        ([AIR, MAIL, MAIL], "expected no row"),
    ],
)
def test_wrong_answers(rows, complaint):
    assert complaint in difference(ANSWER, rows)


def test_a_tpch_query_is_checked_and_not_recorded():
    def returning(*rows):
        return SimpleNamespace(rows=lambda sql: list(rows) if sql == "EXECUTE query" else [("Seq Scan",)])

    query = Answered("SELECT secret", plan=[], answer=ANSWER)
    assert query.check(returning(AIR, MAIL)) != query.check(returning(MAIL, AIR))
    with pytest.raises(Failure, match="the answer is wrong"):
        query.check(returning(AIR))
    assert "secret" not in repr(query)


def test_choosing_cases_and_sizes():
    plan = options.parse(["ping-pong", "--listeners", "1k,0", "notify/fan-*"])
    assert [(point.case.name, point.size) for point in plan.points] == [
        ("ping-pong", 0),
        ("ping-pong", 1000),
        ("fan-out", 1000),
    ]
    assert [point.size for point in options.parse(["bare", "--full"]).points] == [2**n for n in range(8)]


@needs_duckdb
def test_tpcds_has_a_fractional_scale_and_omits_the_slow_queries():
    points = options.parse(["tpcds"]).points
    assert set(range(1, 100)) - {int(point.case.name[1:]) for point in points} == {1, 4, 6, 11, 30, 74, 81}
    assert {point.size_text for point in points} == {"scale 0.3"}
    sizes = [point.size for point in options.parse(["tpcds/q3", "--scale", "1.0,0.05"]).points]
    assert list(map(str, sizes)) == ["0.05", "1"]


def test_each_category_of_the_application_suite_has_three_cases():
    categories = collections.Counter(name.partition("-")[0] for name in chosen("application"))
    assert len(categories) == 9
    assert min(categories.values()) >= 3


def test_a_size_with_a_unit_of_its_own():
    (point,) = options.parse(["merge-work-mem", "--work-mem", "2k"]).points
    assert str(point) == "tqueue/merge-work-mem, work_mem 2,000 kB"
    assert point.case.workload(point.size).settings["work_mem"] == "2000kB"


def chosen(*args):
    return {point.name for point in options.parse(args).points}


def test_a_heavy_case_runs_only_when_named_or_with_full():
    for args in ([], ["scan"]):
        assert "scan/sum" in chosen(*args)
        assert "scan/sum-bitmap" in chosen(*args, "--full") - chosen(*args)
    assert chosen("sum-bitmap") == {"scan/sum-bitmap"}
    assert chosen("scan/*") == chosen("scan", "--full")


@needs_duckdb
def test_a_heavy_suite_runs_only_when_named():
    assert chosen("tpch") == {f"tpch/q{number}" for number in range(1, 23)}
    assert not chosen("tpch") & chosen()


@pytest.fixture
def without_duckdb(monkeypatch):
    monkeypatch.setattr(options, "has_duckdb", lambda: False)


@pytest.mark.parametrize("args", [["tpch"], ["scan", "tpch-defaults"], ["tpch/q1", "--scale", "2"]])
def test_named_cases_that_need_duckdb_fail_without_it(without_duckdb, args):
    with pytest.raises(Failure, match=r"(?s)^tpch\S* cannot run on Python .* install 3\.14"):
        options.parse(args)


def test_other_cases_run_without_duckdb(without_duckdb, capsys):
    points = options.parse(["--full"]).points
    assert {"notify", "scan", "tqueue"} <= {point.suite.name for point in points}
    assert not [point for point in points if point.case.needs_duckdb]
    assert re.search(r"tpch, tpch-defaults, tqueue/\S+ cannot run", capsys.readouterr().err)
    options.parse(["scan"])
    assert capsys.readouterr().err == ""


def test_listing_needs_no_duckdb(without_duckdb, capsys):
    with pytest.raises(SystemExit):
        options.parse(["tpch", "--list"])
    assert "tpch/q22" in capsys.readouterr().out


def test_cases_that_need_jit_are_left_out_without_it(capsys):
    points = options.parse(["sum", "sum-jit"]).points
    assert runner.runnable(points, {"stock": True, "patched": True}) == points
    assert runner.runnable(points, {"stock": True, "old": False}) == points[:1]
    assert "scan/sum-jit cannot run, as LLVM is not built into old" in capsys.readouterr().err
    with pytest.raises(Failure, match="cannot run"):
        runner.runnable(points[1:], {"stock": False})


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["nonsense"], "no suite or case matches 'nonsense'"),
        (["--rounds", "0"], "above 0"),
        (["--seconds", "1.5"], "whole number"),
        (["--rows", "1,,2"], "not a list of sizes"),
        (["scan", "--rows", "10.5"], "needs whole numbers for --rows"),
        (["--setup", __file__], "--setup needs --query or --script"),
        (["--clients", "0"], "needs --clients of 1 or more"),
        (["scan", "--listeners", "5"], "applies to none"),
        (["--steps"], "choose one suite"),
        (["--compare", "old=/no/such/install"], "not a PostgreSQL install"),
        (["--output", f"{__file__}/results"], "not a writable folder"),
    ],
)
def test_bad_options(args, complaint, capsys):
    with pytest.raises(SystemExit) as stop:
        options.parse(args)
    assert stop.value.code == 2
    assert complaint in capsys.readouterr().err


def test_labels(tmp_path, capsys):
    (tmp_path / "bin").mkdir()
    for program in ("initdb", "pg_ctl", "postgres"):
        (tmp_path / "bin" / program).touch(0o755)
    plan = options.parse(["--compare", str(tmp_path), "--compare", f"19devel={tmp_path}"])
    assert [install.label for install in plan.compare] == [tmp_path.name, "19devel"]
    with pytest.raises(SystemExit):
        options.parse(["--compare", f"stock={tmp_path}"])
    assert "two installs are labelled 'stock'" in capsys.readouterr().err


def test_the_readme_describes_every_case():
    readme = Path(options.__file__).with_name("README.md").read_text()
    for suite in suites.find_all():
        assert suite.name in readme
        described = [case for case in suite.cases if not re.fullmatch(r"q\d+", case.name)]
        assert not [case.name for case in described if f"`{case.name}`" not in readme]
