// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "gate/class.h"

/* udev runs helpers that open all kinds of device, and a boot waits for them. */
#define UDEV		"systemd-udevd/,udevd/"
#define GPU_MONITORS	"nvidia-smi,nvidia-persistenced,nvidia-powerd,nv-hostengine,nv-fabricmanager," \
			"dcgm-exporter,nvtop,nvitop,gpustat,rocm-smi,amd-smi"

struct class {
	const char *name;
	const char *subsystems[3];	/* as sysfs names them */
	unsigned int majors[2];		/* for a device that sysfs does not list */
	unsigned int block;
	int share, other_slots;
	const char *pass;
};

/*
 * The programs of all these open with O_NONBLOCK without meaning "fail if it is busy". People use
 * a serial port as `cat $DEV & echo AT >$DEV`. GPU and camera libraries try every node there is.
 */
static const struct class classes[] = {
	{ "serial", { "tty" }, { 4 }, KSEM_GATE_BLOCK_ALWAYS, .share = SHARE_SESSION },
	{ "sound", { "sound" }, { 116 }, .block = KSEM_GATE_BLOCK_ALWAYS },
	{ "scsi", { "scsi_generic", "bsg", "scsi_tape" }, { 21 }, .block = KSEM_GATE_BLOCK_ALWAYS },
	{ "video", { "video4linux" }, { 81 }, KSEM_GATE_BLOCK_ALWAYS, .other_slots = OTHER_SLOTS_DENY },
	{ "gpu", { "drm", "accel" }, { 195, 226 }, KSEM_GATE_BLOCK_ALWAYS,
	  .other_slots = OTHER_SLOTS_DENY, .pass = GPU_MONITORS },
};

static const struct class disk = { "disk", .block = KSEM_GATE_BLOCK_ALWAYS };
static const struct class other = { "other", .block = KSEM_GATE_BLOCK_AUTO };

static bool is_of_class(const struct class *class, const char *subsystem, dev_t number)
{
	for (size_t i = 0; i < ARRAY_SIZE(class->subsystems); i++)
		if (class->subsystems[i] && !strcmp(class->subsystems[i], subsystem))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(class->majors); i++)
		if (class->majors[i] && class->majors[i] == major(number))
			return true;
	return false;
}

static const struct class *class_of(bool is_disk, dev_t number)
{
	char path[64], link[PATH_MAX] = "";
	const char *subsystem = "";

	if (is_disk)
		return &disk;
	snprintf(path, sizeof(path), "/sys/dev/char/%u:%u/subsystem", major(number), minor(number));
	if (readlink(path, link, sizeof(link) - 1) > 0 && strchr(link, '/'))
		subsystem = strrchr(link, '/') + 1;
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (is_of_class(&classes[i], subsystem, number))
			return &classes[i];
	return &other;
}

const char *class_name(bool is_disk, dev_t number)
{
	return class_of(is_disk, number)->name;
}

static int given_or(int given, int by_class)
{
	return given == BY_CLASS ? by_class : given;
}

void choose_terms(const struct gate_spec *spec, struct gate_terms *terms)
{
	struct stat st;
	const struct class *class =
		stat(spec->device, &st) ? &other : class_of(S_ISBLK(st.st_mode), st.st_rdev);

	snprintf(terms->pass, sizeof(terms->pass), UDEV "%s%s%s%s", class->pass ? "," : "",
		 class->pass ?: "", spec->pass ? "," : "", spec->pass ?: "");
	terms->options = (struct ksem_gate_options){
		.flags = KSEM_GATE_PASS,
		.block = given_or(spec->block, class->block),
		.wait_ns = spec->wait_ns,
		.slot = spec->slot,
		.pass = terms->pass,
	};
	if (given_or(spec->share, class->share) == SHARE_SESSION)
		terms->options.flags |= KSEM_GATE_SHARE_SESSION;
	if (spec->slot && given_or(spec->other_slots, class->other_slots) == OTHER_SLOTS_DENY)
		terms->options.flags |= KSEM_GATE_ONE_SLOT;
}
