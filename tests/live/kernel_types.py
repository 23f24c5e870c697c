"""Shows a command this kernel's types (BTF), changed to look like those of another kernel."""
import pathlib
import struct

BTF = pathlib.Path("/sys/kernel/btf/vmlinux")
STRUCT = 4
# The bytes that follow a type's first 12, by its kind.
EXTRA = {1: 4, 3: 12, 14: 4, 17: 4}
EXTRA_PER_MEMBER = {4: 12, 5: 12, 6: 8, 13: 8, 15: 12, 19: 12}


class KernelTypes:
    def __init__(self):
        self.btf = bytearray(BTF.read_bytes())
        header, _, types_size = struct.unpack_from("3I", self.btf, 4)
        self.names = bytes(self.btf[header + types_size:])
        self.ids, self.members = {}, {}
        at, type_id = header, 1
        while at < header + types_size:
            count, kind = struct.unpack_from("HxB", self.btf, at + 4)
            kind &= 31
            if kind == STRUCT:
                self.ids[self.name_at(at)] = type_id
                self.members[self.name_at(at)] = range(at + 12, at + 12 + 12 * count, 12)
            at += 12 + EXTRA.get(kind, 0) + EXTRA_PER_MEMBER.get(kind, 0) * count
            type_id += 1

    def name_at(self, offset):
        (start,) = struct.unpack_from("I", self.btf, offset)
        return self.names[start:self.names.index(0, start)].decode()

    def prefix(self, directory):
        (directory / "btf").write_bytes(self.btf)
        return ["unshare", "--mount", "sh", "-c", f'mount --bind "$0" {BTF} && exec "$@"',
                directory / "btf"]


def with_sleeping_ring_lock(directory):
    """As on PREEMPT_RT, where a spinlock_t is an rt_mutex."""
    types = KernelTypes()
    (lock,) = [at for at in types.members["bpf_ringbuf"] if types.name_at(at) == "spinlock"]
    struct.pack_into("I", types.btf, lock + 4, types.ids["rt_mutex"])
    return types.prefix(directory)


def with_probe_locks(directory):
    """As before Linux 6.12, where a uprobe's consumers are a plain list."""
    types = KernelTypes()
    struct.pack_into("I", types.btf, types.members["uprobe_consumer"][0],
                     types.names.index(b"\0next\0") + 1)
    return types.prefix(directory)
