// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "output/explain.h"
#include "output/say.h"
#include "output/users.h"

#define BUILD_LOG	"the build's log (make.log under /var/lib/dkms/ksem)"
#define HOLDERS_NAMED	3
#define PARAMETERS	"/sys/module/ksem/parameters"
#define NOT_LOADED	"the ksem module is not loaded; run 'modprobe ksem' as root"
#define SHOW_DEVICE	"pass /dev/ksem into the container, or under PrivateDevices= give the service BindPaths=/dev/ksem and DeviceAllow=/dev/ksem"

/* Containers and services often have one of /proc and /sys, if not /dev/ksem. */
static const char *why_no_device(void)
{
	FILE *devices = fopen("/proc/misc", "re");
	bool known = devices || !access("/sys/module", F_OK);
	bool loaded = !access("/sys/module/ksem", F_OK);
	char name[64];

	while (devices && !loaded && fscanf(devices, "%*u %63s", name) == 1)
		loaded = !strcmp(name, "ksem");
	if (devices)
		fclose(devices);
	if (loaded)
		return "the module is loaded, but /dev/ksem is hidden here; " SHOW_DEVICE;
	return known ? NOT_LOADED : "/dev/ksem is missing; if the module is loaded, " SHOW_DEVICE;
}

static uint64_t module_features(void)
{
	struct ksem_features *module = ksem_get_features();
	uint64_t features = module ? module->features : 0;

	ksem_free(module);
	return features;
}

int explain_left_out(const char *name, const char *part)
{
	return say("%s%sthis module was built without %s; unless root chose that, the kernel lacks something that " BUILD_LOG " names",
		   name ?: "", name ? ": " : "", part);
}

int explain(const char *name, int error)
{
	const char *cause = strerror(error);

	/* The other parts that can be left out are met in explain_watch() and explain_settings(). */
	if (error == EOPNOTSUPP && !(module_features() & KSEM_FEATURE_GATES))
		return explain_left_out(name, "gates");
	if (error == ENODEV)
		cause = why_no_device();
	else if (error == EPROTONOSUPPORT)
		cause = "the loaded module is older than 2.0; reboot, or have root reload it with 'umount -a -t ksem; rmmod ksem && modprobe ksem && ksem apply'";
	else if (error == EIDRM)
		cause = "the semaphore was removed; 'ksem create' makes it anew";
	else if (error == EACCES || error == EPERM)
		cause = "/dev/ksem may not be opened; give it mode 0666, or allow the device in the container or service";
	else if (error == EUSERS)
		cause = "it has as many handles, holders and open gates as the module allows; end some, or have root raise " PARAMETERS "/max_refs";
	else if (error == EOVERFLOW)
		cause = "the list of its holders and waiters is larger than the module allows; have root raise " PARAMETERS "/max_refs";
	return say("%s%s%s", name ?: "", name ? ": " : "", cause);
}

static int explain_access(const char *name, unsigned int flags)
{
	struct ksem *sem = ksem_open_with(name, 0, NULL);
	struct ksem_stat *stat = sem ? ksem_get_stat(sem) : NULL;

	if (stat)
		say("%s: permission denied: it belongs to %s:%s with mode %04o, and %s; its owner can run 'ksem set %s --mode OCTAL'",
		    name, user_name(stat->owner), group_name(stat->group), stat->mode,
		    flags & KSEM_OPEN_USE ? "acquiring needs write permission" :
		    "this needs read permission", name);
	else
		explain(name, errno);
	ksem_free(stat);
	ksem_close(sem);
	return EXIT_FAILURE;
}

static int explain_quota(const char *name)
{
	struct ksem_features *features = ksem_get_features();

	if (!features)
		return explain(name, EDQUOT);
	say("%s: over the owner's quota of %u semaphores and %u bytes of labels; remove some, or have root raise it in " PARAMETERS,
	    name, features->user_semaphores, features->user_label_bytes);
	ksem_free(features);
	return EXIT_FAILURE;
}

static bool is_reserved(const char *name)
{
	const char *at = strrchr(name, '@');

	return at && at[1] && !at[1 + strspn(at + 1, "0123456789")];
}

int explain_open(const char *name, unsigned int flags, int error)
{
	if (error == ENOENT)
		return say("%s: no such semaphore; see 'ksem list', or make it with 'ksem create %s --limit N'",
			   name, name);
	if (error == EACCES)
		return explain_access(name, flags);
	if (error == EDQUOT)
		return explain_quota(name);
	/* A device cgroup gives EPERM too, but then for every call. */
	if (error == EPERM && is_reserved(name) && module_features())
		return say("%s: permission denied: a name that ends in %s is private to the user with that id on the host; choose another, or use --private",
			   name, strrchr(name, '@'));
	return explain(name, error);
}

int explain_watch(const char *name, int error)
{
	if (error == EOPNOTSUPP)
		return explain_left_out(name, "watching, which 'watch', 'wait' and 'set --wait' need");
	if (error != EDQUOT)
		return explain(name, error);
	return say("%s: this user or the machine has too many watchers; end some 'ksem watch', 'wait' or 'set --wait'",
		   name ? name : "watch");
}

static bool has_cap_sys_nice(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return !syscall(SYS_capget, &header, sets) && (sets->effective & CAP_TO_MASK(CAP_SYS_NICE));
}

int explain_settings(const struct sem_spec *spec, int error)
{
	if (error == EOPNOTSUPP && spec->config.inherit)
		return say("%s: this module was built without priority inheritance, which takes an up-to-date Linux 5.15 or later with tracepoints; leave out --inherit",
			   spec->name);
	if (error == EOVERFLOW)
		return say("%s: too many permits are still held on slots that were dropped; wait until they drain, with 'ksem set %s --wait'",
			   spec->name, spec->name);
	if (error == EPERM && spec->config.inherit &&
	    !((spec->owner || spec->group) && has_cap_sys_nice()))
		return say("%s: permission denied: --inherit needs CAP_SYS_NICE on the host; ask root",
			   spec->name);
	if (error == EPERM && (spec->owner || spec->group))
		return say("%s: only root may give a semaphore to another user, or to a group that the caller is not in",
			   spec->name);
	if (error == EINVAL && (spec->owner || spec->group))
		return say("%s: that owner or group has no id in this user namespace; choose one that has",
			   spec->name);
	return explain_open(spec->name, 0, error);
}

int explain_not_owner(struct ksem *sem, const char *verb)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));

	if (stat->kind & KSEM_KIND_GATED)
		say("%s: permission denied: it has a gate, so only the host's root may %s it",
		    ksem_name(sem), verb);
	else
		say("%s: permission denied: it belongs to %s, and only that user or the host's root may %s it",
		    ksem_name(sem), user_name(stat->owner), verb);
	ksem_free(stat);
	return EXIT_FAILURE;
}

/* EPERM is for the semaphore, or else for --inherit or its new owner or group. */
int explain_denial(struct ksem *sem, const struct sem_spec *spec)
{
	static const struct ksem_config no_change;

	if (ksem_set(sem, &no_change) || !(spec->owner || spec->group || spec->config.inherit))
		return explain_not_owner(sem, "change");
	return explain_settings(spec, EPERM);
}

static int explain_gated(const char *name)
{
	struct ksem_gate **gates = ksem_gate_list();
	const char *gate = "GATE";

	for (size_t i = 0; gates && gates[i]; i++)
		if (!strcmp(gates[i]->semaphore, name))
			gate = gates[i]->name;
	say("%s: it has a gate; first run 'ksem gate remove %s'", name, gate);
	ksem_free(gates);
	return EXIT_FAILURE;
}

int explain_removal(struct ksem *sem, int error)
{
	char *holders;

	if (error == EPERM)
		return explain_not_owner(sem, "remove");
	if (error != EBUSY)
		return explain(ksem_name(sem), error);
	if (kind_of(sem) & KSEM_KIND_GATED)
		return explain_gated(ksem_name(sem));
	holders = describe_holders(sem);
	say("%s: in use: %s; try again later, or add --force", ksem_name(sem), holders);
	free(holders);
	return EXIT_FAILURE;
}

unsigned int kind_of(struct ksem *sem)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));
	unsigned int kind = stat->kind;

	ksem_free(stat);
	return kind;
}

static void describe_holder(const struct ksem_entry *entry, FILE *out)
{
	if (entry->flags & KSEM_WHO_DRIVER) {
		fprintf(out, "driver %s", entry->command);
		return;
	}
	fprintf(out, "%s (", *entry->command ? entry->command : "a process");
	if (entry->pid)
		fprintf(out, "pid %d, ", entry->pid);
	fputs(user_name(entry->uid), out);
	if (entry->flags & KSEM_WHO_STOPPED)
		fputs(", stopped", out);
	if (*entry->note)
		fprintf(out, ", \"%s\"", entry->note);
	fputc(')', out);
}

static void describe_state(const struct ksem_info *info, struct ksem_entry **entries, FILE *out)
{
	size_t count = 0;

	if (info->stat->kind & KSEM_KIND_UNOWNED)
		fprintf(out, "%u of %u free", info->free, info->limit);
	else if (info->limit)
		fprintf(out, "%u of %u held", info->held, info->limit);
	else
		fprintf(out, "paused at limit 0, %u held", info->held);

	for (; entries[count]; count++) {
		if (count < HOLDERS_NAMED) {
			fputs(count ? ", " : " by ", out);
			describe_holder(entries[count], out);
		}
	}
	if (count > HOLDERS_NAMED)
		fprintf(out, " and %zu more", count - HOLDERS_NAMED);
	if (info->waiters)
		fprintf(out, ", %u waiting", info->waiters);
}

char *describe_holders(struct ksem *sem)
{
	struct ksem_info *info = ksem_get_info(sem);
	struct ksem_entry **entries = info ? ksem_holders(sem) : NULL;
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	if (entries)
		describe_state(info, entries, out);
	else
		fputs("its mode hides who holds it", out);
	fclose(out);
	ksem_free(entries);
	ksem_free(info);
	return must(text);
}
