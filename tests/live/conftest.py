"""Live tests: real JVMs and real eBPF, as root.

    /usr/bin/python3 -m pytest tests/live            what CI runs
    /usr/bin/python3 -m pytest tests/live --matrix   every JDK and collector, and larger samples
"""
import os
import subprocess
import sys

import pytest

from harness.process import OWN_PIDS, unwind_on_termination
from reports import loop  # noqa: F401 (a fixture)


def pytest_addoption(parser):
    parser.addoption("--matrix", action="store_true", help="also run the tests marked `matrix`")


def pytest_configure(config):
    config.addinivalue_line("markers", "matrix: runs only with --matrix")
    config.addinivalue_line("markers", "own_pids: runs in a PID namespace of its own, for --all")
    config.addinivalue_line("markers", "last: leaves the machine unfit for any other test")
    unwind_on_termination()


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: bool(item.get_closest_marker("last")))
    if not config.getoption("--matrix"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("matrix")])
        items[:] = [item for item in items if not item.get_closest_marker("matrix")]


def pytest_runtest_setup():
    if os.geteuid() != 0:
        pytest.fail("the live tests load BPF programs and make cgroups: run them as root", False)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not pyfuncitem.get_closest_marker("own_pids") or os.getpid() == 1:
        return None
    again = [sys.executable, "-m", "pytest", "--matrix", f"{pyfuncitem.path}::{pyfuncitem.name}"]
    result = subprocess.run([*OWN_PIDS, *again], capture_output=True, text=True)
    if result.returncode:
        pytest.fail(result.stdout + result.stderr, False)
    return True


@pytest.fixture
def matrix(request):
    return request.config.getoption("--matrix")


@pytest.fixture
def figure(request):
    """figure(text) keeps a measurement for the end of the run, whether the test passes or not."""
    return lambda text: request.node.user_properties.append(("figure", text))


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    lines = [f"{report.head_line}: {text}" for report in reports
             for name, text in report.user_properties if name == "figure"]
    if lines:
        terminalreporter.section("measured")
        terminalreporter.line("\n".join(sorted(lines)))
