"""Reads and forges qsim's files as docs/formats.md describes them, without qsim."""

import ctypes
import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

MAGIC = b"\x89QSIM\r\n\x1a"
FILE_HEADER = struct.Struct("<8sII")
CHUNK_HEADER = struct.Struct("<4sIQIII")
CRC = struct.Struct("<I")
TRACE = 2


Entry = IntEnum(
    "Entry",
    "MAP UNMAP PROTECT WRITE PLACE REGISTER PC SYSCALL RETURN EDIT END FAULT SPACE SHARE "
    "SEGMENT SEGMENT_END FILL REGISTER_OF DIVERT THREAD NAME THREAD_END SWITCH",
)


@dataclass
class Chunk:
    type: bytes
    key: int
    payload: bytes
    end: int = 0  # its offset in the file that it was read from


def number(*values: int) -> bytes:
    """Unsigned LEB128."""
    result = bytearray()
    for value in values:
        while value >= 0x80:
            result.append(value & 0x7F | 0x80)
            value >>= 7
        result.append(value)
    return bytes(result)


def decompress(packed: bytes, size: int) -> bytes:
    result = ctypes.create_string_buffer(size)
    done = ctypes.CDLL("libzstd.so.1").ZSTD_decompress(
        result, ctypes.c_size_t(size), packed, ctypes.c_size_t(len(packed))
    )
    assert done == size
    return result.raw


def header_crc(offset: int, fields: bytes) -> bytes:
    return CRC.pack(zlib.crc32(struct.pack("<Q", offset) + fields))


def read(path: Path) -> list[Chunk]:
    """The chunks of a complete file, but for its index and end mark."""
    data = path.read_bytes()
    assert FILE_HEADER.unpack_from(data)[:2] in ((MAGIC, 1), (MAGIC, 2))
    offset = FILE_HEADER.size + CRC.size
    assert data[FILE_HEADER.size : offset] == CRC.pack(
        zlib.crc32(data[: FILE_HEADER.size])
    )
    chunks = []
    while offset < len(data):
        fields = data[offset : offset + CHUNK_HEADER.size]
        name, encoding, key, size, encoded_size, crc = CHUNK_HEADER.unpack(fields)
        start = offset + CHUNK_HEADER.size + CRC.size
        assert data[start - CRC.size : start] == header_crc(offset, fields)
        offset = start + encoded_size
        payload = data[start:offset]
        assert zlib.crc32(payload) == crc
        payload = decompress(payload, size) if encoding else payload
        chunks.append(Chunk(name, key, payload, offset))
    assert [chunk.type for chunk in chunks[-2:]] == [b"INDX", b"DONE"]
    return chunks[:-2]


def write(path: Path, chunks: list[Chunk], kind: int = TRACE) -> None:
    """A complete file whose checksums are all good."""
    data = bytearray(FILE_HEADER.pack(MAGIC, 1, kind))
    data += CRC.pack(zlib.crc32(data))

    def append(name: bytes, key: int, payload: bytes) -> bytes:
        size = len(payload)
        fields = CHUNK_HEADER.pack(name, 0, key, size, size, zlib.crc32(payload))
        data.extend(fields + header_crc(len(data), fields) + payload)
        return number(int.from_bytes(name, "little"), key, size, size)

    index = b"".join(append(c.type, c.key, c.payload) for c in chunks)
    index_offset = len(data)
    append(b"INDX", 0, index)
    append(b"DONE", index_offset, b"")
    path.write_bytes(data)


def payloads(path: Path, *types: bytes) -> list[bytes]:
    return [chunk.payload for chunk in read(path) if chunk.type in types]


def start_log_with(trace: list[Chunk], entries: bytes) -> None:
    first = next(chunk for chunk in trace if chunk.type == b"INPT")
    first.payload = entries + first.payload
