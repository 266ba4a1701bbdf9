"""A pytest plugin: writes a row for each test, and runs only the tests that promptgate needs now."""

from __future__ import annotations

import dataclasses
import enum
import json
import os
from collections.abc import Generator
from typing import Any

import promptgate_capture
import pytest

# A pytest that a test starts must not take this one's place. The workers of xdist inherit these.
RESULTS = os.environ.get("PROMPTGATE_RESULTS", "")
CASES = os.environ.get("PROMPTGATE_CASES", "")
IS_NESTED = "PYTEST_CURRENT_TEST" in os.environ
FINISHED = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
NOT_RUN = {"error": "pytest stopped before this test had run."}
DESELECTED = {"passed": "skipped", "reason": "It was deselected."}

rows: dict[str, dict[str, Any]] = {}


def plain(value: object) -> object:
    """A `repr` may hold an address, and would make the same case another in each run."""
    if isinstance(value, enum.Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return vars(value) if hasattr(value, "__dict__") else repr(value)
    return value.model_dump() if hasattr(value, "model_fields_set") and hasattr(value, "model_dump") else None


def input_of(item: pytest.Item) -> object:
    try:
        return json.loads(json.dumps(getattr(item, "callspec").params, default=plain))  # noqa: B009
    except (AttributeError, TypeError, ValueError):
        return None


def outcome_of(report: pytest.TestReport, raised: BaseException | None) -> dict[str, Any]:
    if raised is None:
        return {"passed": report.passed, "reason": report.longreprtext}
    reason = f"{type(raised).__name__}: {getattr(raised, 'msg', None) or raised}"
    is_assertion = isinstance(raised, (AssertionError, pytest.fail.Exception)) and "Failed: Timeout" not in reason
    if hasattr(report, "wasxfail") or (is_assertion and report.when == "call"):
        return {"passed": False, "reason": reason}
    return {"passed": "skipped", "reason": reason} if report.skipped else {"error": reason}


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # With -x or --sw, one failing test would hide all that follow it, and with --lf all that passed last time.
    if not IS_NESTED:
        vars(config.option).update(maxfail=0, lf=False, stepwise=False, stepwise_skip=False, stepwise_reset=False)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if CASES and not IS_NESTED:
        with open(CASES, encoding="utf-8") as file:
            wanted = set(json.load(file))
        items[:] = [item for item in items if item.nodeid in wanted]


def pytest_collection_finish(session: pytest.Session) -> None:
    rows.update({item.nodeid: NOT_RUN for item in session.items})


def pytest_deselected(items: list[pytest.Item]) -> None:
    rows.update({item.nodeid: DESELECTED for item in items})


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: object) -> None:
    # Under xdist, only the workers collect.
    for name in getattr(node, "workeroutput", {}).get("promptgate_deselected", []):
        rows.setdefault(name, DESELECTED)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if not report.passed:
        rows[report.nodeid] = {"error": report.longreprtext} if report.failed else {"passed": "skipped"}


def calling_for(case: str | None) -> Generator[None, Any, None]:
    before, promptgate_capture.running = promptgate_capture.running, case
    yield
    promptgate_capture.running = before


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Any, None]:
    yield from calling_for(item.nodeid)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(request: pytest.FixtureRequest) -> Generator[None, Any, None]:
    # What a wider fixture asks for serves the later tests too.
    yield from calling_for(promptgate_capture.running if request.scope == "function" else None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    # On the report, which xdist carries from its workers.
    if call.excinfo or report.when == "call":
        raised = call.excinfo.value if call.excinfo else None
        report.promptgate = {"input": input_of(item), **outcome_of(report, raised)}


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    row = getattr(report, "promptgate", {"error": report.longreprtext} if report.failed else None)
    # A test reports again for each subtest, and a pass must not replace a failure. A plugin's retry may.
    earlier = rows.get(report.nodeid, NOT_RUN)
    is_open = earlier is NOT_RUN or earlier.get("passed") in (True, "skipped")
    if row and is_open and str(report.outcome) != "rerun":
        recorded = {name: value for name, value in report.user_properties if name in ("output", "score")}
        rows[report.nodeid] = {**row, **recorded}


def pytest_sessionfinish(session: pytest.Session, exitstatus: int) -> None:
    deselected = [name for name, row in rows.items() if row is DESELECTED]
    is_whole = exitstatus in FINISHED and len(rows) - len(deselected) >= session.testscollected
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["promptgate_deselected"] = deselected
    elif is_whole and not IS_NESTED:
        with open(RESULTS, "w", encoding="utf-8") as file:
            file.writelines(json.dumps({"id": name, **row}, default=str) + "\n" for name, row in rows.items())
