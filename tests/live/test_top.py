"""`top`, in a real terminal and off one."""
import re
import signal

import pytest

from harness import Jvm, WHYSTW, of_type, whystw
from harness.faults import FAULTS
from harness.terminal import Terminal

AS_FOUND = ["0", "1", "1"]


@pytest.fixture(scope="module")
def jvms():
    """One that is well and has the lower PID, and one that suffers."""
    with Jvm("Spinners", workers=0, request="none", log=None) as well, FAULTS["loop"]() as scene:
        yield well, scene.jvm


def rows(lines):
    return [line.split() for line in lines if re.match(r"\d+ ", line)]


def words(lines):
    return " ".join(" ".join(lines).split())


def start_top(terminal, jvms):
    """Its terminal type has no terminfo, as in the container image."""
    terminal.type("found=$(stty -g); echo earlier $((6 * 7))")
    terminal.type(f"TERM=unknown {WHYSTW} top -I 200ms -p {jvms[0].pid},{jvms[1].pid}")
    return terminal.wait_for("no-poll: Ledger.checksum")


def check_left_as_found(terminal, status):
    terminal.wait_until(lambda lines: terminal.modes == AS_FOUND, "the first screen")
    terminal.type('echo "status $?, $([ "$found" = "$(stty -g)" ] && echo as) found"')
    screen = "\n".join(terminal.wait_for(f"status {status}, as found"))
    assert "earlier 42" in screen and "FIRST PROBLEM" not in screen


def test_in_a_terminal(jvms):
    well, suffering = jvms
    with Terminal(140, 20) as terminal:
        lines = start_top(terminal, jvms)
        assert terminal.modes == ["1", "0", "0"] and "P99" in lines[1]
        assert [row[:2] for row in rows(lines)] == [[str(suffering.pid), "Ledger"],
                                                    [str(well.pid), "Spinners"]]

        terminal.resize(80, 6)
        lines = terminal.wait_until(
            lambda lines: "LONGEST  FIRST" in lines[1] and "quit" in lines[-1], "the narrow table")
        assert len(lines) == 6 and lines[2].endswith("no-poll: Ledger.checksum")

        terminal.resize(50, 30)
        terminal.press("Enter")
        lines = terminal.wait_until(lambda lines: "split the loop" in words(lines), "the advice")
        assert f"Ledger (pid {suffering.pid}) lost" in lines[1]

        terminal.press("Enter", "Down", "Enter")
        terminal.wait_for(f"Spinners (pid {well.pid})")
        terminal.resize(1, 1)
        terminal.resize(140, 20)
        terminal.press("Escape")
        terminal.wait_for("FIRST PROBLEM")

        terminal.press("C-z")
        terminal.wait_for("Stopped")
        check_left_as_found(terminal, 128 + signal.SIGTSTP)
        terminal.type("fg")
        terminal.wait_for("FIRST PROBLEM")
        terminal.press("q")
        check_left_as_found(terminal, 0)


@pytest.mark.matrix
@pytest.mark.parametrize("key, status", [("C-c", 0), ("C-\\", 128 + signal.SIGQUIT)])
def test_a_signal_leaves_the_terminal_as_it_was(jvms, key, status):
    with Terminal(140, 20) as terminal:
        terminal.type("ulimit -c 0")
        start_top(terminal, jvms)
        terminal.press(key)
        check_left_as_found(terminal, status)


def test_off_a_terminal_it_prints_the_table_at_intervals(jvms):
    result = whystw("top", "-p", f"{jvms[0].pid},{jvms[1].pid}", "-I", "400ms", "-d", "1s")
    tables = result.stdout.strip().split("\n\n")
    assert result.returncode == 0 and "\033" not in result.stdout and 2 <= len(tables) <= 3
    assert [row[1] for row in rows(tables[-1].splitlines())] == ["Ledger", "Spinners"]


@pytest.mark.matrix
def test_a_pause_that_is_open_counts_up_to_now():
    with FAULTS["stall"]() as scene:
        result = whystw("top", "--json", "-p", scene.jvm.pid, "-I", "200ms", "-d", "5s")
    stuck = [row for row in of_type(result.stdout, "diagnosis") if row["state"] == "stuck"]
    assert len({row["longest_ns"] for row in stuck}) >= 4
    assert all(row["problems"][0]["kind"] == "no-poll" for row in stuck)
