// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "gate/warn.h"
#include "output/say.h"

#define ANY_MINOR	-1

/* Character devices whose programs check what they have opened. */
static const struct {
	unsigned int major;
	int minor;
	const char *class, *harm;
} checked[] = {
	{ 21, ANY_MINOR, "SCSI generic", "sg_dd can lose data or send it to the disk as commands" },
	{ 81, ANY_MINOR, "V4L2", "v4l2-ctl refuses it" },
	{ 226, ANY_MINOR, "DRM", "libdrm finds no device" },
	{ 10, 229, "FUSE", "no mount succeeds" },
};

static void warn_of_class(const struct gate_spec *spec)
{
	struct stat st;

	if (stat(spec->device, &st))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(checked); i++)
		if (checked[i].major == major(st.st_rdev) &&
		    (checked[i].minor == ANY_MINOR || checked[i].minor == (int)minor(st.st_rdev)))
			say("warning: gate %s: %s is a %s device, and through /dev/ksem-gate %s; add the gate with --in-place",
			    spec->name, spec->device, checked[i].class, checked[i].harm);
}

static void warn_of_namespace(const struct gate_spec *spec)
{
	struct stat ours, first;

	if (!stat("/proc/self/ns/mnt", &ours) && !stat("/proc/1/ns/mnt", &first) &&
	    ours.st_ino != first.st_ino)
		say("warning: gate %s: others may not see it from outside this mount namespace; add it with 'nsenter -m -t 1 ksem gate add'",
		    spec->name);
}

void warn_of_added(const struct gate_spec *spec)
{
	if (spec->options.flags & KSEM_GATE_IN_PLACE)
		warn_of_namespace(spec);
	else
		warn_of_class(spec);
}

void warn_of_bind_mounts(const char *gate)
{
	char *deleted = format_text("/ksem-gate/%s//deleted", gate), *line = NULL;
	FILE *mounts = fopen("/proc/self/mountinfo", "re");
	size_t room = 0;

	while (mounts && getline(&line, &room, mounts) > 0) {
		char *root = NULL, *point = NULL;

		if (sscanf(line, "%*s %*s %*s %ms %ms", &root, &point) == 2 && !strcmp(root, deleted))
			say("warning: gate %s: its node is still mounted on %s, where every open now fails; 'umount %s'",
			    gate, point, point);
		free(root);
		free(point);
	}
	if (mounts)
		fclose(mounts);
	free(line);
	free(deleted);
}
