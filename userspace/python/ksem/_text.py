# SPDX-License-Identifier: MIT
"""Names, labels and notes, to and from the module's bytes. They are encoded as file names are."""

import os
import re
from itertools import islice
from typing import Iterable, Optional, Union

from . import _ksem

NOTE_BYTES = 255
SLOTS_MAX = 4096
# The same for every user, whatever the length of the uid.
PRIVATE_NAME_BYTES = 63 - len("@4294967295")

#: A number stands for its digits. Bytes are never doubted.
Label = Union[str, int, bytes]

# A label of a new slot that matches was meant to be expanded or split.
DOUBTS = {
    r"^['\"]|[\u2018-\u201f\u00ab\u00bb]": "quotes",
    r"`|\$[A-Za-z_{(]": "a variable or a command, which nothing expands",
    r"\*|\?$": "a wildcard; sorted(glob.glob()) expands it",
    r"[0-9]\.\.[0-9]": "a range; range() makes one",
    r"^[\[{(](?!.*\]:)|[\]})]$": "brackets",
    r"^=": "a leading =",
    r"[;|\uff0c\u3001]": "a separator; each label is an item of the list",
}


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_@+][A-Za-z0-9._@+-]{0,62}", name):
        raise ValueError(f"{name!r}: a name is 1 to 63 of A-Z a-z 0-9 . _ @ + -, "
                         "and starts with neither . nor -")
    return name


def private_name(name: str) -> str:
    if len(check_name(name)) > PRIVATE_NAME_BYTES:
        raise ValueError(f"{name!r}: a private name has up to {PRIVATE_NAME_BYTES} characters")
    # Not getuid(): names are the whole machine's, and every rootless container has a user 0.
    _features, uid = _ksem.features()
    return f"{name}@{uid}"


def pack_note(note: Optional[str]) -> Optional[bytes]:
    packed = os.fsencode(note or "")
    if len(packed) > NOTE_BYTES or 0 in packed:
        raise ValueError(f"a note has up to {NOTE_BYTES} bytes, and no NUL")
    return packed or None


def pack_label(label: Label) -> bytes:
    packed = b"%d" % label if isinstance(label, int) else os.fsencode(label)
    if not re.fullmatch(rb"[^\x00-\x20,\x7f]{1,255}", packed):
        raise ValueError(f"{label!r}: a label is 1 to 255 bytes, "
                         "with no comma, space or control character")
    return packed


def list_labels(labels: Iterable[Label]) -> list[Label]:
    if isinstance(labels, (str, bytes, int)):
        raise TypeError(f"slots is {labels!r}, but labels come in a list, such as "
                        "['/dev/ttyUSB0', '/dev/ttyUSB1'] or range(4); a count is a limit")
    listed = list(islice(labels, SLOTS_MAX + 1))
    if len(listed) > SLOTS_MAX:
        raise ValueError(f"a semaphore has up to {SLOTS_MAX} slots; give fewer")
    return listed


def pack_labels(labels: Iterable[Label]) -> bytes:
    packed = [pack_label(label) for label in list_labels(labels)]
    if len(set(packed)) < len(packed):
        raise ValueError("a label is repeated; give each once")
    return b",".join(packed)


def find_range(labels: list[Label]) -> Optional[Label]:
    """Ranges rise through a list, as in 0-3 and 6. USB ports such as 1-2 and 1-3 do not."""
    found, before = None, -1
    for label in labels:
        match = re.fullmatch(r"(?:\D*[^\d-])?(\d+)(?:[-\u2013](\d+))?", str(label), re.ASCII)
        if not match or int(match[1]) <= before or (match[2] and int(match[2]) <= int(match[1])):
            return None
        before = int(match[2] or match[1])
        found = found or (label if match[2] else None)
    return found


def doubt(label: str) -> Optional[str]:
    # Surrogates stand for bytes that the file system's encoding lacks.
    for character in label:
        if not character.isprintable() and not "\udc80" <= character <= "\udcff":
            return f"the invisible character U+{ord(character):04X}"
    return next((cause for pattern, cause in DOUBTS.items() if re.search(pattern, label)), None)


def pack_new_labels(labels: Iterable[Label]) -> bytes:
    """As pack_labels(), but refuses what was surely not meant as the name of one device."""
    listed = list_labels(labels)
    packed, a_range = pack_labels(listed), find_range(listed)
    for label in listed:
        if isinstance(label, str) and (cause := "a range; range() makes one" if label == a_range
                                       else doubt(label)):
            raise ValueError(f"{label!r} would be one label, but has {cause}; "
                             f"if it is meant so, write {os.fsencode(label)!r}")
    return packed


def unpack_labels(packed: bytes) -> tuple[str, ...]:
    return tuple(os.fsdecode(packed).split(",")) if packed else ()
