"""Receipts: the processor names the payloads that it has journalled.

A killed broker loses what it had not saved, although it acknowledged it. So a sender keeps each
payload until its digest comes back on the feed's receipt topic, and otherwise sends it again.
"""

import hashlib
from collections.abc import Iterable

import msgspec

ROOT = "supersite-receipts"


def receipt_topic(message_topic: str) -> str:
    """`supersite-receipts/<station>/<instrument>` for `supersite/<station>/<instrument>`."""
    return f"{ROOT}/{message_topic.partition('/')[2]}"


def digest(payload: bytes) -> str:
    """The first 32 hex digits of a payload's SHA-256."""
    return hashlib.sha256(payload).hexdigest()[:32]


def encode_receipt(digests: Iterable[str]) -> bytes:
    return msgspec.json.encode(list(digests))


def decode_receipt(payload: bytes) -> list[str]:
    """The digests of a receipt. Anything else on the topic confirms nothing."""
    try:
        return msgspec.json.decode(payload, type=list[str])
    except (msgspec.DecodeError, UnicodeDecodeError):
        return []
