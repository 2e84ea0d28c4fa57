/* SPDX-License-Identifier: GPL-2.0-only */
/* Every subcommand. Each is defined in the file of its name. */
#ifndef CMD_SUBCOMMANDS_H
#define CMD_SUBCOMMANDS_H

#include "command.h"

extern const struct command create_command, set_command, remove_command, run_command,
	acquire_command, release_command, list_command, who_command, metrics_command,
	revoke_command, gate_add_command, gate_remove_command, gate_list_command, apply_command,
	priority_command, wait_command, slots_command, watch_command, gate_plug_command,
	kill_command;

/* In the order of the help, ending in NULL. */
extern const struct command *const commands[];

#endif
