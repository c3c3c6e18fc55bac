"""./pgstack bench"""

import os
import resource
import sys
import time

from pgstack import host
from pgstack.cli import guarded
from pgstack.process import Failure, locked, say

from . import installs, options, plots, record, runner, servers, table


def _prepare_process() -> None:
    # libpq's variables could change a session's settings, or lead to some other server.
    for name in list(os.environ):
        if name.startswith("PG") and not name.startswith("PGSTACK_"):
            del os.environ[name]
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def main() -> int:
    plan = options.parse(sys.argv[1:])
    _prepare_process()
    # The lock covers every checkout, and the builds too: whatever else runs spoils the figures.
    with locked(host.cache_dir() / "bench.lock", "the machine for a benchmark"):
        servers.remove_all()
        chosen, pgbench = installs.build(plan.steps, plan.compare)
        plan.output.mkdir(parents=True, exist_ok=True)
        started = time.monotonic()
        with servers.fleet(chosen, pgbench) as fleet:
            results = runner.run(fleet, plan.points, plan.rounds, plan.seconds)
        elapsed = time.monotonic() - started

    text = table.markdown(results)
    print(text, end="", flush=True)
    (plan.output / "results.md").write_text(text, encoding="utf-8")
    record.write(plan, fleet, results, elapsed)
    plots.draw(results, plan.output)
    say(f"==> Measured in {elapsed / 60:.1f} minutes.  The table, JSON and plots are in {plan.output}")
    if different := {one.point.case.name: None for one in results if one.review and one.review.has_mismatch}:
        raise Failure(f"the installs returned different answers for {', '.join(different)}")
    return 0


if __name__ == "__main__":
    sys.exit(guarded(main))
