// SPDX-License-Identifier: GPL-2.0-only
/* A 32-bit program: succeeds if its ioctl on standard input reaches the witness's .compat_ioctl. */
#include <stdio.h>
#include <sys/ioctl.h>

#include "../driver/witness.h"

_Static_assert(sizeof(void *) == 4, "build this with a 32-bit compiler");

int main(void)
{
	struct witness_state state;

	if (ioctl(0, WITNESS_IOC_STATE, &state)) {
		perror("# compat32");
		return 1;
	}
	return state.compat == 1 ? 0 : 2;
}
