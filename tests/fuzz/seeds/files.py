"""Turns qsim's files into the pieces that support/pieces.h describes."""

import io
from pathlib import Path

from tests import chunks

MARK = b"\n\xf7PIECE "
# Of an ADDR chunk: the numbers before its marks, and those between them and its streams.
HEAD_NUMBERS, COUNT_NUMBERS = 5, 3


def piece(kind: bytes, key: int, body: bytes) -> bytes:
    return MARK + kind + chunks.number(key) + body


def take_number(stream: io.BytesIO) -> int:
    (byte,) = stream.read(1)
    return byte if byte < 0x80 else byte & 0x7F | take_number(stream) << 7


def address_pieces(chunk: chunks.Chunk) -> bytes:
    stream = io.BytesIO(chunk.payload)
    for _ in range(HEAD_NUMBERS):
        take_number(stream)
    stream.read(take_number(stream))
    for _ in range(COUNT_NUMBERS):
        take_number(stream)
    result = piece(chunk.type, chunk.key, chunk.payload[: stream.tell()])
    while stream.tell() < len(chunk.payload):
        size, stored = take_number(stream), stream.read(take_number(stream))
        body = chunks.decompress(stored, size) if len(stored) < size else stored
        result += piece(b"STRM", 0, body)
    return result


def pieces_of(container: Path) -> bytes:
    return b"".join(
        address_pieces(chunk)
        if chunk.type == b"ADDR"
        else piece(chunk.type, chunk.key, chunk.payload)
        for chunk in chunks.read(container)
    )


def add(seeds: Path, name: str, container: Path) -> None:
    (seeds / name).write_bytes(pieces_of(container))
