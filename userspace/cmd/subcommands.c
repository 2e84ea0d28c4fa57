// SPDX-License-Identifier: GPL-2.0-only
#include "subcommands.h"

const struct command *const commands[] = {
	&run_command,
	&create_command,
	&set_command,
	&remove_command,
	&acquire_command,
	&release_command,
	&kill_command,
	&revoke_command,
	&priority_command,
	&wait_command,
	&list_command,
	&who_command,
	&slots_command,
	&watch_command,
	&metrics_command,
	&gate_add_command,
	&gate_remove_command,
	&gate_list_command,
	&gate_plug_command,
	&apply_command,
	NULL
};
