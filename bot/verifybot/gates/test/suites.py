"""Gets the test results out of a run, from the best source that it has."""

from verifybot.model.paths import folder_of
from verifybot.results import tests
from verifybot.results.types import Suite, UnreadableReport
from verifybot.runs.run import Run


def suite_of(run: Run) -> Suite | None:
    """None if the run shows no sign of a runner that we know. Raises `UnreadableReport`."""
    if declared := run.declared_reports():
        return tests.merge([_declared(run, path, data) for path, data in sorted(declared.items())])
    reported = None
    if len(run.behind.runners) == 1:
        own = [data for path, data in run.captured.reports.items() if not path.endswith("coverage.xml")]
        reported = _first_readable(run, [*run.captured.results, *own])
    # A runner that stops before it collects anything writes an empty report, and says why on the console.
    return reported if reported and reported.cases else tests.read_output(run.output, run.locator) or reported


def _declared(run: Run, path: str, data: bytes) -> Suite:
    try:
        return tests.read_report(data, run.locator.near(folder_of(path)))
    except UnreadableReport as error:
        raise UnreadableReport(f"{path}: {error}") from None


def _first_readable(run: Run, reports: list[bytes]) -> Suite | None:
    for data in reports:
        try:
            return tests.read_report(data, run.locator)
        except UnreadableReport:
            continue  # nobody promised this report; the console may still have the results
    return None
