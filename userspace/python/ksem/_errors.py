# SPDX-License-Identifier: MIT
"""What each error means, and the way out. docs/abi.md has the causes."""

import errno
import os
from typing import NoReturn, Optional

NOT_OWNER = "only its owner may do this, or root if it has a gate"
NO_SUCH_ID = "nothing has that id any more; see who()"
NEEDS_PRIVILEGE = "giving it away, and inherit, need root"
MISFIT = "these settings do not go together or do not suit this semaphore; see ksem(1)"
NO_INHERIT = "this module was built without priority inheritance, or its kernel cannot do it"
SHARE = "users who are to wait for each other all pass shared=True"
CLOSED = ("its descriptor was closed behind its back; a daemon must leave fileno() open, "
          "as files_preserve does")

# By action and errno; the action "" stands for any.
MESSAGES = {
    ("", errno.ENODEV): "/dev/ksem is missing; have root run 'modprobe ksem', "
                        "or pass the device into this container or service",
    ("", errno.EPROTONOSUPPORT): "the loaded module is older than 2.0; have root upgrade and "
                                 "reload it",
    ("", errno.EBADF): CLOSED,
    ("", errno.ENOTTY): CLOSED,
    ("", errno.EIDRM): "the semaphore was removed; open it again with a size to make it anew",
    ("", errno.EMFILE): "this process has too many descriptors; share one object for each "
                        "semaphore, or raise 'ulimit -n'",
    ("", errno.EACCES): "its mode does not allow this (listing needs r, acquiring w), or "
                        "/dev/ksem may not be opened; its owner can run "
                        f"'ksem set NAME --mode OCTAL', and {SHARE}",
    ("", errno.EPERM): "/dev/ksem may not be opened; allow it in this container or service",
    ("", errno.EUSERS): "it has too many handles, requests and holders; try again later",
    ("", errno.EDQUOT): "the owner's quota of semaphores or labels is used up; remove some",
    ("open", errno.ENOENT): "no such semaphore; see 'ksem list', or create it by giving "
                            "a limit or slots",
    ("create", errno.EEXIST): "the name is taken; choose another, or leave out exclusive",
    ("create", errno.EPERM): f"a name that ends in @UID is that user's; {NEEDS_PRIVILEGE}; "
                             "or /dev/ksem may not be opened here",
    ("create", errno.EOPNOTSUPP): NO_INHERIT,
    ("set", errno.EOPNOTSUPP): NO_INHERIT,
    ("set", errno.EOVERFLOW): "too many dropped slots, or permits on them, are still held; wait "
                              "for their release",
    ("query", errno.EOVERFLOW): "the list is too long for one answer; info() has the counts",
    ("create", errno.EINVAL): MISFIT,
    ("set", errno.EINVAL): MISFIT,
    ("set", errno.EPERM): f"{NOT_OWNER}; {NEEDS_PRIVILEGE}",
    ("acquire", errno.ETIMEDOUT): "the permits did not come in time; who() lists the holders",
    ("acquire", errno.ERANGE): "more permits than its limit, per_user, burst or those slots "
                               "allow, or a need that too few slots are large enough for; "
                               "ask for fewer or less, and see info().size",
    ("acquire", errno.ENXIO): "it has no such slot, or no sizes for a need; see info().slots and "
                              "info().size",
    ("drain", errno.ENXIO): "it has no such slot; info().slots lists their labels",
    ("drain", errno.EPERM): "only its owner may do this",
    ("acquire", errno.ENOBUFS): "max_waiters are already waiting; try again later",
    ("acquire", errno.ECANCELED): "the request was revoked; ask the semaphore's owner why",
    ("acquire", errno.EPERM): "a priority above 0 is for its owner, or needs CAP_SYS_NICE",
    ("acquire", errno.EINVAL): "with_slot must be one of slots",
    ("release", errno.EPERM): "this process does not hold that many; to release without "
                              "acquiring, create the semaphore with unowned=True",
    ("release", errno.EOVERFLOW): "that would free more than the limit; create the semaphore "
                                  "with a larger one",
    ("leave", errno.EPERM): "the permits were revoked, or taken by release(), during the block; "
                            "others may have used the resource meanwhile",
    ("leave", errno.EOVERFLOW): "release() has given these permits back already",
    ("remove", errno.EPERM): NOT_OWNER,
    ("remove", errno.EBUSY): "it is in use; pass force=True, after removing any gate",
    ("revoke", errno.EPERM): NOT_OWNER,
    ("revoke", errno.ENOENT): NO_SUCH_ID,
    ("prioritize", errno.EPERM): "only its owner may do this, except to lower one's own request",
    ("prioritize", errno.ENOENT): NO_SUCH_ID,
    ("hand over", errno.ENOENT): "this process holds no permits of it; acquire first",
    ("adopt", errno.EBUSY): "this process already holds permits of it; release those first",
    ("adopt", errno.ENOENT): "the hold was revoked; acquire again",
    ("watch", errno.EOPNOTSUPP): "this module was built without watching",
    ("watch", errno.EDQUOT): "this user, or the machine, has too many watchers; close some",
}


def fail(action: str, number: int, name: Optional[str]) -> NoReturn:
    message = MESSAGES.get((action, number)) or MESSAGES.get(("", number)) or os.strerror(number)
    raise OSError(number, message, name) from None
