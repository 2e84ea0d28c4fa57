# SPDX-License-Identifier: MIT
"""Names, labels and notes, to and from the module's bytes. They are encoded as file names are."""

import os
import re
from typing import Iterable, Optional

NOTE_BYTES = 255


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_@+][A-Za-z0-9._@+-]{0,62}", name):
        raise ValueError(f"{name!r}: a name is 1 to 63 of A-Z a-z 0-9 . _ @ + -, "
                         "and starts with neither . nor -")
    return name


def pack_note(note: Optional[str]) -> Optional[bytes]:
    packed = os.fsencode(note or "")
    if len(packed) > NOTE_BYTES or 0 in packed:
        raise ValueError(f"a note has up to {NOTE_BYTES} bytes, and no NUL")
    return packed or None


def pack_label(label: str) -> bytes:
    packed = os.fsencode(label)
    if not re.fullmatch(rb"[^\x00-\x20,\x7f]{1,255}", packed):
        raise ValueError(f"{label!r}: a label is 1 to 255 bytes, "
                         "with no comma, space or control character")
    return packed


def pack_labels(labels: Iterable[str]) -> bytes:
    if isinstance(labels, (str, bytes)):
        raise TypeError(f"labels come in a list, such as {[labels]!r}")
    packed = [pack_label(label) for label in labels]
    if len(set(packed)) < len(packed):
        raise ValueError("a label is repeated; give each once")
    return b",".join(packed)


def unpack_labels(packed: bytes) -> tuple[str, ...]:
    return tuple(os.fsdecode(packed).split(",")) if packed else ()
