// SPDX-License-Identifier: GPL-2.0-only
/* ksem gate add and remove */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "commands/gate.h"
#include "gate/class.h"
#include "output/explain.h"
#include "output/say.h"
#include "sem/open.h"

static const char *file_kind(mode_t mode)
{
	if (S_ISREG(mode))
		return "a regular file";
	if (S_ISDIR(mode))
		return "a directory";
	return S_ISFIFO(mode) ? "a pipe" : "a socket";
}

bool is_node(const char *path, const struct stat *node)
{
	struct stat st;

	return !stat(path, &st) && st.st_dev == node->st_dev && st.st_ino == node->st_ino;
}

int check_gate_device(const struct gate_spec *spec)
{
	struct stat st;

	if (stat(spec->device, &st) || S_ISCHR(st.st_mode) || S_ISBLK(st.st_mode))
		return EXIT_SUCCESS;
	return say("gate %s: %s is %s, not a device; limit its users with 'ksem run %s'",
		   spec->name, spec->device, file_kind(st.st_mode), spec->semaphore);
}

int explain_unowned_gate(const struct gate_spec *spec)
{
	return say("gate %s: %s is unowned; a gate needs a semaphore made without --unowned",
		   spec->name, spec->semaphore);
}

static int explain_label(const struct gate_spec *spec)
{
	struct ksem *sem = ksem_open_with(spec->semaphore, KSEM_OPEN_LOOK, NULL);
	struct ksem_info *info = sem ? ksem_get_info(sem) : NULL;

	if (info && *info->slots)
		say("gate %s: %s has no slot %s; it has %.400s", spec->name, spec->semaphore,
		    spec->slot, info->slots);
	else
		say("gate %s: %s has no slots; drop --slot, or 'ksem set %s --slots LABEL,..'",
		    spec->name, spec->semaphore, spec->semaphore);
	ksem_free(info);
	ksem_close(sem);
	return EXIT_FAILURE;
}

static int explain_taken(const struct gate_spec *spec, const struct stat *device)
{
	struct ksem_gate **gates = must(ksem_gate_list()), **other;

	for (other = gates; *other; other++)
		if (is_node((*other)->device, device) &&
		    !((*other)->flags & KSEM_GATE_UNPLUGGED))
			break;
	if (*other)
		say("gate %s: %s already has the gate %s; use that name, or 'ksem gate remove %s'",
		    spec->name, spec->device, (*other)->name, (*other)->name);
	else
		say("gate %s: %s is ksem's own node; give the device for %s to limit",
		    spec->name, spec->device, spec->semaphore);
	ksem_free(gates);
	return EXIT_FAILURE;
}

static int explain_path(const struct gate_spec *spec, int error)
{
	char *in_dev = format_text("/dev/%s", spec->device);

	if (error == ENOENT && *spec->device != '/' && !access(in_dev, F_OK))
		say("gate %s: %s: %s; did you mean %s?", spec->name, spec->device, strerror(error),
		    in_dev);
	else
		say("gate %s: %s: %s; give the path of a device for %s to limit", spec->name,
		    spec->device, strerror(error), spec->semaphore);
	free(in_dev);
	return EXIT_FAILURE;
}

static int explain_add(struct ksem *sem, const struct gate_spec *spec, int error)
{
	struct stat st;

	if (stat(spec->device, &st))
		return explain_path(spec, errno);
	if (error == EREMOTE)
		return say("gate %s: from this PID namespace it would not reach the host's programs; add it on the host",
			   spec->name);
	if (error == EPERM)
		return say("gate %s: permission denied: only the host's root may add a gate to %s",
			   spec->name, spec->semaphore);
	if (kind_of(sem) & KSEM_KIND_UNOWNED)
		return explain_unowned_gate(spec);
	if (error == ELOOP || error == EEXIST)
		return explain_taken(spec, &st);
	if (error == ENXIO)
		return explain_label(spec);
	if (error == EXDEV)
		return say("gate %s: %s is a pseudo-terminal, which cannot be covered; limit its users with 'ksem run %s'",
			   spec->name, spec->device, spec->semaphore);
	if (error == EACCES)
		return say("gate %s: %s is on a nodev mount; give its node in /dev", spec->name,
			   spec->device);
	if (check_gate_device(spec))
		return EXIT_FAILURE;
	if (!st.st_nlink)
		return say("gate %s: %s is a mount of a deleted node; 'umount %s'",
			   spec->name, spec->device, spec->device);
	if (error == EIDRM || error == EOPNOTSUPP)
		return explain(spec->semaphore, error);
	return say("gate %s: cannot put %s behind %s: %s", spec->name, spec->device,
		   spec->semaphore, strerror(error));
}

int add_gate(const struct gate_spec *spec)
{
	struct ksem *sem = open_or_explain(spec->semaphore, 0);
	int status = EXIT_SUCCESS;
	struct gate_terms terms;

	if (!sem)
		return EXIT_FAILURE;
	choose_terms(spec, &terms);
	if (ksem_gate_add_with(sem, spec->name, spec->device, &terms.options))
		status = explain_add(sem, spec, errno);
	ksem_close(sem);
	return status;
}

static int gate_add(struct args *args)
{
	struct gate_spec spec;

	return parse_gate_add(args, &spec) ? misuse(args) : add_gate(&spec);
}

const struct command gate_add_command = {
	.name = "gate add",
	.synopsis = "GATE NAME DEVICE [OPTION..]",
	.summary = "Make every open of DEVICE take a permit of NAME",
	.syntax = &gate_add_syntax,
	.notes = "What is not given is chosen from the class of DEVICE; 'ksem gate list' shows it.\n"
		 DURATION_HELP,
	.example = "ksem gate add modem serial /dev/ttyUSB0\n",
	.run = gate_add,
};

static int gate_remove(struct args *args)
{
	static const struct syntax syntax = { .operands = { "GATE" } };
	const char *name;

	if (parse_args(args, &syntax, NULL) || parse_name(args->words[0], &args->problem))
		return misuse(args);
	name = args->words[0];
	if (!ksem_gate_remove(name))
		return EXIT_SUCCESS;
	if (errno == ENOENT)
		return say("gate %s: no such gate; see 'ksem gate list'", name);
	if (errno == EPERM)
		return say("gate %s: permission denied: only the host's root may remove a gate", name);
	return explain(name, errno);
}

const struct command gate_remove_command = {
	.name = "gate remove",
	.synopsis = "GATE",
	.summary = "Remove a gate; files open through it stay open",
	.example = "ksem gate remove port\n",
	.run = gate_remove,
};
