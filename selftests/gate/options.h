/* SPDX-License-Identifier: GPL-2.0-only */
/* A rig whose gates have options, and may be in place. The mounts are libksem's work. */
#ifndef GATE_OPTIONS_H
#define GATE_OPTIONS_H

#include <ksem.h>

#include "rig.h"

#define OPTIONS(...) ((struct ksem_gate_options){ __VA_ARGS__ })

static inline int add_with(const char *sem_name, const char *gate, const char *device,
			   struct ksem_gate_options options)
{
	struct ksem *sem = ksem_open_with(sem_name, 0, NULL);
	int result = or_errno(sem ? ksem_gate_add_with(sem, gate, device, &options) : -1);

	ksem_close(sem);
	return result;
}

/* Replace the rig's gate with one in place on rig->node, which becomes rig->path too. */
static inline int rig_cover(struct rig *rig, const char *device, struct ksem_gate_options options)
{
	options.flags |= KSEM_GATE_IN_PLACE;
	strcpy(rig->path, rig->node);
	return (access(rig->node, F_OK) ? rig_mknod(rig, device, 0666) : 0) ?:
	       add_with(rig->name, rig->name, rig->node, options);
}

static inline void rig_uncover(const struct rig *rig)
{
	ksem_gate_remove(rig->name);
	ksem_gate_remove(rig->spare);
}

#endif
