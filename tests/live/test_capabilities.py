"""Capabilities stand in for root, and one that is missing is named."""
import re
import shutil
import subprocess

import pytest

from harness import Jvm, WHYSTW, of_type, scratch

NOBODY = "65534"
NEEDED = ["CAP_BPF", "CAP_PERFMON", "CAP_SYS_PTRACE", "CAP_DAC_READ_SEARCH"]
# What some kernels want besides: docs/support.md says which.
ON_SOME_KERNELS = ["CAP_SYS_RESOURCE", "CAP_SYS_ADMIN"]


@pytest.fixture(scope="module")
def trace_with():
    """Traces a JVM of root's as nobody, with these capabilities and little locked memory."""
    with scratch() as directory, Jvm("Spinners", workers=0, pause=5) as jvm:
        directory.chmod(0o755)
        binary = shutil.copy(WHYSTW, directory)

        def trace(capabilities):
            names = ",".join("+" + name.removeprefix("CAP_").lower() for name in capabilities)
            return subprocess.run(
                ["sh", "-c", 'ulimit -l 64 && exec "$@"', "-", "setpriv", "--reuid", NOBODY,
                 "--regid", NOBODY, "--clear-groups", "--inh-caps", names, "--ambient-caps", names,
                 binary, "trace", "--json", "-d", "1s", "-p", str(jvm.pid)],
                capture_output=True, text=True, timeout=60)
        yield trace


@pytest.mark.parametrize("missing", NEEDED)
def test_a_missing_capability_is_named(trace_with, missing):
    refused = trace_with([name for name in NEEDED if name != missing])
    assert refused.returncode == 1 and not refused.stdout
    assert missing in refused.stderr and len(refused.stderr.splitlines()) == 1


def test_granting_what_it_asks_for_is_enough(trace_with, figure):
    granted = list(NEEDED)
    while (result := trace_with(granted)).returncode:
        asked = re.findall(r"CAP_\w+", result.stderr)
        assert len(asked) == 1 and asked[0] in set(ON_SOME_KERNELS) - set(granted), result.stderr
        granted += asked
    figure(" ".join(granted))
    assert any(safepoint["complete"] and safepoint["operation"] == "FindDeadlocks"
               for safepoint in of_type(result.stdout, "safepoint"))
