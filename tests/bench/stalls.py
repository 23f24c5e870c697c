"""What tracing stalls adds to a switch between two Java threads."""
import contenders
import overhead
from contenders import OURS, TRACEPOINTS, WITH_TRACEFS
from harness import Jvm

OFFCPUTIME = "offcputime -m 10000 -p PID"
# It says nothing until it ends.
ANNOUNCED = '"$0" "$@" & sleep 1; echo Tracing; wait'
WITHOUT = "whystw stat --stalls off"


def java_switch(rounds):
    with Jvm("StallPingPong", overhead.JDK, [], overhead.MEASURED_CPU, log=None) as jvm:
        commands = contenders.commands(jvm, [OURS, TRACEPOINTS])
        commands[WITHOUT] = [*commands[OURS], "--stalls", "off"]
        if contenders.is_present(OFFCPUTIME, "offcputime"):
            commands[OFFCPUTIME] = [*WITH_TRACEFS, "sh", "-c", ANNOUNCED, "offcputime",
                                    "-m", 10000, "-p", jvm.pid]
        columns = overhead.added(commands, [lambda: 1000 * overhead.safepoint_us(jvm)], rounds)
    return overhead.comparison(["ns per wake-up and switch", "two Java threads"], columns, 0,
                               [OFFCPUTIME])
