// SPDX-License-Identifier: GPL-2.0-only
/* ksem gate plug: the gates of ksem.conf, for a device that comes late. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "command.h"
#include "commands/gate.h"
#include "gate/apply.h"
#include "gate/survey.h"
#include "output/explain.h"
#include "output/say.h"
#include "output/users.h"
#include "sem/open.h"

#define for_each_entry(entry, conf) \
	for (struct conf_entry *entry = (conf)->entries; entry < (conf)->entries + (conf)->count; entry++)

static struct sem_spec *semaphore_of(const struct conf *conf, const struct gate_spec *gate)
{
	for_each_entry(entry, conf)
		if (entry->kind == ENTRY_CREATE && !strcmp(entry->sem.name, gate->semaphore))
			return &entry->sem;
	return NULL;
}

/* Any user may have taken the name, and a gate would keep "apply" from taking it back. */
static int check_owner(const struct conf *conf, const struct gate_spec *gate)
{
	struct ksem *sem = open_or_explain(gate->semaphore, 0);
	struct ksem_stat *stat = sem ? must(ksem_get_stat(sem)) : NULL;
	int status = sem ? EXIT_SUCCESS : EXIT_FAILURE;

	if (stat && semaphore_of(conf, gate) && !is_system(stat) && !(stat->kind & KSEM_KIND_GATED))
		status = say("gate %s: not added, since %s belongs to %s; run 'ksem apply'",
			     gate->name, gate->semaphore, user_name(stat->owner));
	ksem_free(stat);
	ksem_close(sem);
	return status;
}

static int plug(const struct conf *conf, const struct conf_entry *entry)
{
	int status;

	say_at(conf->file, entry->line);
	status = check_owner(conf, &entry->gate) ?: apply_gate(&entry->gate, false);
	say_at(NULL, 0);
	return status;
}

static int plug_device(const struct conf *conf, const char *path, bool test)
{
	int status = test ? EXIT_FAILURE : EXIT_SUCCESS;
	struct stat device;

	if (stat(path, &device))
		return say("%s: %s; give the path of a device node", path, strerror(errno));
	for_each_entry(entry, conf) {
		if (entry->kind != ENTRY_GATE || !is_node(entry->gate.device, &device))
			continue;
		if (test)
			return EXIT_SUCCESS;
		status |= plug(conf, entry);
	}
	return status;
}

/* Have @inotify tell of the next step towards @path, whose directories may be missing too. */
static int watch_for(int inotify, const char *path)
{
	char *copy = format_text("%s", path), *directory = copy;
	int watch;

	do {
		directory = dirname(directory);
		watch = inotify_add_watch(inotify, directory, IN_CREATE | IN_MOVED_TO | IN_ONLYDIR);
	} while (watch < 0 && errno == ENOENT && strlen(directory) > 1);
	if (watch < 0)
		say("cannot watch %s: %s", directory, strerror(errno));
	free(copy);
	return watch < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static bool is_covering(struct ksem_gate *const *gates, const char *name)
{
	while (*gates && strcmp((*gates)->name, name))
		gates++;
	return *gates && ((*gates)->flags & KSEM_GATE_COVERING);
}

/* One look at each gate that is still @wanted. Returns how many are left. */
static size_t plug_those_present(const struct conf *conf, bool *wanted, int inotify, int *status)
{
	size_t left = 0;

	for (size_t i = 0; i < conf->count; i++) {
		const char *device = conf->entries[i].gate.device;
		bool watched;

		if (!wanted[i])
			continue;
		/* Before looking, or a node made in between would be missed. */
		watched = !watch_for(inotify, device);
		wanted[i] = watched && access(device, F_OK) && errno == ENOENT;
		if (!wanted[i])
			*status |= watched ? plug(conf, &conf->entries[i]) : EXIT_FAILURE;
		left += wanted[i];
	}
	return left;
}

/* A node that a program makes with mknod(), as NVIDIA's are made, sends udev no event. */
static int plug_all_in_time(const struct conf *conf)
{
	struct ksem_gate **gates = ksem_gate_list();
	int status = EXIT_SUCCESS, inotify;
	char events[16 * NAME_MAX];
	bool *wanted;

	if (!gates)
		return explain(NULL, errno);
	wanted = must(calloc(conf->count + 1, sizeof(*wanted)));
	for (size_t i = 0; i < conf->count; i++)
		wanted[i] = conf->entries[i].kind == ENTRY_GATE &&
			    !is_covering(gates, conf->entries[i].gate.name);
	ksem_free(gates);

	setlinebuf(stdout);
	inotify = inotify_init1(IN_CLOEXEC);
	while (inotify >= 0 && plug_those_present(conf, wanted, inotify, &status))
		if (read(inotify, events, sizeof(events)) < 0 && errno != EINTR)
			inotify = -1;
	if (inotify < 0)
		status = say("cannot watch for devices: %s", strerror(errno));
	free(wanted);
	return status;
}

struct plugging {
	bool test, wait;
};

static const struct opt options[] = {
	{ "test", 0, NULL, "add nothing; exit with 0 if there is such a gate, else with 1",
	  FLAG(struct plugging, test) },
	{ "wait", 0, NULL, "instead of one DEVICE, wait for each that is absent; exit after the last",
	  FLAG(struct plugging, wait) },
	{ }
};

static const struct syntax syntax = { .options = options, .optional = 2 };

static int check_operands(struct args *args, const struct plugging *how)
{
	if (how->wait && (how->test || args->count > 1))
		return refuse(&args->problem, "--wait takes neither --test nor a DEVICE");
	if (!how->wait && !args->count)
		return refuse(&args->problem, "DEVICE is missing");
	return 0;
}

static int gate_plug(struct args *args)
{
	struct plugging how = { };
	struct conf conf;
	int status;

	if (parse_args(args, &syntax, &how) || check_operands(args, &how))
		return misuse(args);
	status = conf_load(&conf, args->count > !how.wait ? args->words[!how.wait] : DEFAULT_FILE);
	if (!status)
		status = how.wait ? plug_all_in_time(&conf) : plug_device(&conf, args->words[0], how.test);
	conf_free(&conf);
	return status;
}

const struct command gate_plug_command = {
	.name = "gate plug",
	.synopsis = "{[--test] DEVICE | --wait} [FILE]",
	.summary = "Add the gates that " DEFAULT_FILE " or FILE has for DEVICE",
	.syntax = &syntax,
	.example = "ksem gate plug /dev/ttyUSB0\n",
	.run = gate_plug,
};
