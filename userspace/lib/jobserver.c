// SPDX-License-Identifier: MIT
/* Permits as the tokens of GNU make's jobserver. */
#include <string.h>

#include "internal.h"

int ksem_jobserver(struct ksem *sem, int priority, const char *note)
{
	struct ksem_ioc_jobserver args = {
		.priority = priority,
		.note = to_u64(note),
		.note_len = note ? strnlen(note, KSEM_NOTE_SIZE) : 0,
	};

	return ksem__above_stdio(ioctl(sem->fd, KSEM_IOC_JOBSERVER, &args));
}
