"""A tracer's BPF programs and maps, as the kernel shows them."""
import collections
import contextlib
import ctypes
import json
import mmap
import os
import pathlib
import platform
import struct
import subprocess

SYS_BPF = {"x86_64": 321, "aarch64": 280}[platform.machine()]
MAP_LOOKUP, MAP_UPDATE, MAP_BY_ID, PROGRAM_BY_ID, GET_INFO, ENABLE_STATS = 1, 2, 14, 13, 15, 32
LRU_HASH, RING = 9, 27
BUSY, DISCARDED = 1 << 31, 1 << 30

Map = collections.namedtuple("Map", "fd type id key_bytes value_bytes capacity name")
Usage = collections.namedtuple("Usage", "runs ns")
libc = ctypes.CDLL(None, use_errno=True)


def call(command, layout, *fields):
    """A field that is a buffer is passed by its address."""
    request = struct.pack(layout, *(field if isinstance(field, int) else ctypes.addressof(field)
                                    for field in fields))
    result = libc.syscall(SYS_BPF, command, ctypes.create_string_buffer(request), len(request))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


@contextlib.contextmanager
def closing(fd):
    try:
        yield fd
    finally:
        os.close(fd)


def information(fd, layout):
    answer = ctypes.create_string_buffer(struct.calcsize(layout))
    call(GET_INFO, "IIQ", fd, len(answer), answer)
    return struct.unpack(layout, answer)


def ids(process, kind):
    return sorted(int(number) for found, number in process.bpf_objects() if found == kind)


@contextlib.contextmanager
def maps_of(process):
    with contextlib.ExitStack() as stack:
        found = []
        for number in ids(process, "map"):
            fd = stack.enter_context(closing(call(MAP_BY_ID, "I", number)))
            *sizes, name = information(fd, "IIIII4x16s")
            found.append(Map(fd, *sizes, name.rstrip(b"\0").decode()))
        yield found


def update(of, key):
    call(MAP_UPDATE, "IQQQ", of.fd, ctypes.create_string_buffer(key, of.key_bytes),
         ctypes.create_string_buffer(of.value_bytes), 0)


def lookup(of, key=b""):
    value = ctypes.create_string_buffer(of.value_bytes)
    with contextlib.suppress(FileNotFoundError):
        call(MAP_LOOKUP, "IQQ", of.fd, ctypes.create_string_buffer(key, of.key_bytes), value)
        return value.raw
    return None


def bpftool(*arguments, check=True):
    return json.loads(subprocess.run(["/usr/sbin/bpftool", "--json", *map(str, arguments)],
                                     stdout=subprocess.PIPE, check=check).stdout)


def place_of(of, name):
    """Where a variable is in the one value of a map such as .bss."""
    (btf,) = information(of.fd, "64xI")
    types = bpftool("btf", "dump", "id", btf)["types"]
    (wanted,) = (each["id"] for each in types if (each["kind"], each["name"]) == ("VAR", name))
    (found,) = (variable for each in types if each["kind"] == "DATASEC"
                for variable in each["vars"] if variable["type_id"] == wanted)
    return slice(found["offset"], found["offset"] + found["size"])


@contextlib.contextmanager
def blinded(tracer):
    """Its programs pass over every traced thread, as if the kernel had skipped them."""
    with maps_of(tracer) as maps:
        (variables,) = (each for each in maps if each.name.endswith(".bss"))
        place = place_of(variables, "process_filter")
        with mmap.mmap(variables.fd, variables.value_bytes) as memory:
            saved = memory[place]
            memory[place] = bytes(len(saved))
            try:
                yield
            finally:
                memory[place] = saved


@contextlib.contextmanager
def ring_of(tracer):
    """Yields its data, twice over, and the positions at which its unread part begins and ends."""
    page = mmap.PAGESIZE
    with maps_of(tracer) as maps:
        ring = max((each for each in maps if each.type == RING), key=lambda each: each.capacity)
        with mmap.mmap(ring.fd, 2 * page + 2 * ring.capacity, prot=mmap.PROT_READ) as memory:
            begin, end = (struct.unpack_from("Q", memory, at)[0] for at in (0, page))
            with memoryview(memory) as whole, whole[2 * page:] as data:
                yield data, begin, end


def ring_share(tracer):
    with ring_of(tracer) as (data, begin, end):
        return (end - begin) / (len(data) // 2)


def unread_records(tracer):
    """What waits in the ring of a tracer that is stopped, each record as bytes."""
    records = []
    with ring_of(tracer) as (data, position, end):
        while position < end:
            at = position % (len(data) // 2)
            (header,) = struct.unpack_from("I", data, at)
            length = header & ~(BUSY | DISCARDED)
            if length == header:
                records.append(bytes(data[at + 8:at + 8 + length]))
            position += (8 + length + 7) // 8 * 8
    return records


def cpu_of(record):
    return struct.unpack_from("H", record, 20)[0]


def timing():
    """While this lasts, the kernel times every BPF program, and two clock reads with it."""
    return closing(call(ENABLE_STATS, "I", 0))


def usage(process):
    """Of each of its programs so far, by name."""
    found = {}
    for number in ids(process, "prog"):
        with closing(call(PROGRAM_BY_ID, "I", number)) as fd:
            name = information(fd, "64x16s")[0].rstrip(b"\0").decode()
            lines = pathlib.Path(f"/proc/self/fdinfo/{fd}").read_text().splitlines()
        fields = dict(line.split(":", 1) for line in lines)
        found[f"{name}#{number}"] = Usage(int(fields["run_cnt"]), int(fields["run_time_ns"]))
    return found
