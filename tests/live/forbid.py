"""usage: forbid.py CALL HOW COMMAND...

Runs the command under a seccomp filter. CALL is a system call, `ipv6` sockets, or some
commands of bpf(): `loading`, which are those that SELinux checks, or `linking`.
HOW is an errno's name, or `kill`.
"""
import ctypes
import errno
import os
import platform
import struct
import sys

NUMBERS = {"x86_64": {"bpf": 321, "perf_event_open": 298, "pidfd_open": 434, "socket": 41},
           "aarch64": {"bpf": 280, "perf_event_open": 241, "pidfd_open": 434, "socket": 198},
           }[platform.machine()]
LOAD, IF_EQUAL, RETURN = 0x20, 0x15, 0x06
NUMBER, FIRST_ARGUMENT = 0, 16
ALLOW, KILL, FAIL = 0x7fff0000, 0x80000000, 0x50000
# By first argument: MAP_CREATE and PROG_LOAD; LINK_CREATE; AF_INET6.
USES = {"loading": ("bpf", 0, 5), "linking": ("bpf", 28, 28), "ipv6": ("socket", 10, 10)}
PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 22, 2


def forbidding(call, how):
    """The prefix that does this."""
    return [sys.executable, __file__, call, how]


def main(call, how, *command):
    if call in USES:
        call, one, other = USES[call]
        tests = [(IF_EQUAL, 0, 4, NUMBERS[call]), (LOAD, 0, 0, FIRST_ARGUMENT),
                 (IF_EQUAL, 1, 0, one), (IF_EQUAL, 0, 1, other)]
    else:
        tests = [(IF_EQUAL, 0, 1, NUMBERS[call])]
    refusal = KILL if how == "kill" else FAIL | getattr(errno, how)
    program = [(LOAD, 0, 0, NUMBER), *tests, (RETURN, 0, 0, refusal), (RETURN, 0, 0, ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
    described = struct.pack("HP", len(program), ctypes.addressof(code))
    assert not ctypes.CDLL(None).prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, described)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
