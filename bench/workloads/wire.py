"""The little of PostgreSQL's protocol that the listeners need."""

import struct
from collections.abc import Iterable, Iterator

from pgstack.process import Failure

# When a read returned, and what it returned.
Block = tuple[float, bytes]
# When its last byte was read, its channel and its payload.
Notification = tuple[float, bytes, bytes]

HEADER = struct.Struct("!cI")
READY = HEADER.pack(b"Z", 5) + b"I"


def query(sql: str) -> bytes:
    body = sql.encode() + b"\0"
    return HEADER.pack(b"Q", 4 + len(body)) + body


def notifications(blocks: Iterable[Block]) -> Iterator[Notification]:
    """Parse what one connection received.  Raises Failure if that includes an error."""
    data = b""
    for when, block in blocks:
        data += block
        start = 0
        while start + HEADER.size <= len(data):
            kind, length = HEADER.unpack_from(data, start)
            end = start + 1 + length
            if end > len(data):
                break
            if kind == b"A":
                channel, payload, _ = data[start + HEADER.size + 4 : end].split(b"\0")
                yield when, channel, payload
            elif kind == b"E":
                fields = {part[:1]: part[1:] for part in data[start + HEADER.size : end].split(b"\0")}
                raise Failure(f"the server said: {fields.get(b'M', b'').decode(errors='replace')}")
            start = end
        data = data[start:]
    if data:
        raise Failure("the server's last message is incomplete")


def check(blocks: Iterable[Block]) -> None:
    """Raise Failure if a connection received an error."""
    for _ in notifications(blocks):
        pass
