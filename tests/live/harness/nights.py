"""A flight recorder's folder of any size, from copies of one real segment that are dated back.

docs/recordings.md has the format.
"""
import datetime
import io
import struct
import zlib

HEADER_BYTES = 12
BLOCK = struct.Struct("<III")


def number(stream):
    value = shift = 0
    while (byte := stream.read(1)[0]) & 0x80:
        value, shift = value | (byte & 0x7f) << shift, shift + 7
    return value | byte << shift


def coded(value, size):
    return bytes(value >> 7 * i & 0x7f | (0x80 if i < size - 1 else 0) for i in range(size))


def skip_table(stream):
    for _ in range(number(stream)):
        stream.read(number(stream))
        if number(stream) in (4, 5):
            skip_table(stream)


def date_back(first_block, ns):
    """The date is the first field of the first event. It keeps its size, so later blocks fit."""
    stream = io.BytesIO(first_block)
    stream.read(number(stream))
    for _ in range(number(stream)):
        stream.read(number(stream))
        skip_table(stream)
    _, _, time = number(stream), number(stream), number(stream) // 2
    start, code, end = stream.tell(), number(stream) - 2 * ns, stream.tell()
    return first_block[:start] + coded(code, end - start) + first_block[end:], time + code // 2


def blocks_of(data):
    stream = io.BytesIO(data[HEADER_BYTES:])
    while header := stream.read(BLOCK.size):
        packed_size, size, _ = BLOCK.unpack(header)
        yield size, stream.read(packed_size)


def fill_with_copies(folder, segment, total_bytes, seconds_apart=60, padded_to=0):
    """Returns the moment at which each copy begins, the latest first."""
    data = segment.read_bytes()
    (_, packed), *rest = blocks_of(data)
    first_block = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed)
    moments = []
    for copy in range(1, total_bytes // max(len(data), padded_to) + 2):
        block, wall_ns = date_back(first_block, copy * seconds_apart * 10**9)
        packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
        moments.append(datetime.datetime.fromtimestamp(wall_ns / 1e9, datetime.timezone.utc))
        parts, checksum = [data[:HEADER_BYTES]], 0
        for size, packed in [(len(block), packer.compress(block) + packer.flush(zlib.Z_SYNC_FLUSH)),
                             *rest]:
            checksum = zlib.crc32(packed, checksum)
            parts += [BLOCK.pack(len(packed), size, checksum), packed]
        path = folder / f"whystw-{moments[-1]:%Y%m%dT%H%M%S.%f}Z.stw"
        path.write_bytes(b"".join(parts).ljust(padded_to, b"\0"))
    return moments
