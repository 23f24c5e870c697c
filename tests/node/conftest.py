"""deploy/ on a real Kubernetes node. scripts/node runs these."""
import pathlib
import sys

sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "live"))


def pytest_addoption(parser):
    parser.addoption("--shipped-timing", action="store_true", help="keep each alert's `for`")


def pytest_configure():
    from harness.process import unwind_on_termination
    unwind_on_termination()
