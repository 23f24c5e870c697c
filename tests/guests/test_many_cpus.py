"""What goes wrong only with many CPUs. scripts/guests runs these with 2, 8 and 32."""
import os

import pytest

from harness import Jvm, bpf, trace_json
from harness.process import CPUS
from harness.scale import check_other_cpus_write_no_records

pytestmark = pytest.mark.matrix


def test_cpus_that_a_stuck_jvm_does_not_use_write_no_records(figure):
    check_other_cpus_write_no_records(figure)


def test_an_lru_map_with_room_evicts_nothing():
    """Every CPU adds a few entries that no program looks for, twice over."""
    keys = [(cpu, b"\xff\xff" + bytes([cpu, 0x80 + turn])) for turn in range(2) for cpu in CPUS]
    with Jvm("Spinners", workers=0, request="none") as jvm, trace_json(jvm) as tracer, \
            bpf.maps_of(tracer) as maps:
        caches = [each for each in maps if each.type == bpf.LRU_HASH]
        assert caches
        try:
            for cpu, key in keys:
                os.sched_setaffinity(0, [cpu])
                for cache in caches:
                    bpf.update(cache, key)
        finally:
            os.sched_setaffinity(0, CPUS)
        assert [(cache.name, cpu) for cache in caches for cpu, key in keys
                if not bpf.lookup(cache, key)] == []
