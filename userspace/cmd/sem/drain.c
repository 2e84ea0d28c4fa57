// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "output/explain.h"
#include "output/say.h"
#include "output/text.h"
#include "output/users.h"
#include "parse/items.h"
#include "sem/drain.h"
#include "sem/open.h"
#include "sem/pattern.h"

static bool is_drained(struct ksem_slot_info **slots, const char *label)
{
	while (slots && *slots && strcmp((*slots)->label, label))
		slots++;
	return slots && *slots && (*slots)->flags & KSEM_SLOT_DRAINED;
}

static int explain_drain(struct ksem *sem, const char *label, int error)
{
	struct ksem_stat *stat = must(ksem_get_stat(sem));
	const char *name = ksem_name(sem);

	if (error == EPERM)
		say("%s: permission denied: it belongs to %s, and only that user or the host's root may drain and resume it",
		    name, user_name(stat->owner));
	else if (error == ENXIO)
		say("%s: the slot %s has just been dropped", name, label);
	else
		explain(name, error);
	ksem_free(stat);
	return EXIT_FAILURE;
}

/* @named is a list of labels, or "" for the whole semaphore. To rehearse, @sem may be NULL. */
static int change(struct ksem *sem, const struct drain_spec *spec, const char *named, enum drain_mode mode)
{
	struct ksem_slot_info **slots = sem && mode >= DRAIN_APPLY ? ksem_list_slots(sem) : NULL;
	int status = EXIT_SUCCESS;

	do {
		char label[KSEM_LABEL_SIZE];
		const char *which = *named ? label : NULL;

		copy_item(label, named);
		named = next_item(named);
		if (is_drained(slots, label))
			continue;
		if (mode != DRAIN_REHEARSE &&
		    (mode == RESUME ? ksem_resume(sem, which) : ksem_drain(sem, which, spec->note))) {
			status = explain_drain(sem, label, errno);
		} else if (mode >= DRAIN_APPLY) {
			printf("%s: drain%s", spec->name, which ? " " : "");
			put_printable(label, stdout);
			putchar('\n');
		}
	} while (*named && !status);
	ksem_free(slots);
	return status;
}

static int change_among(struct ksem *sem, const struct drain_spec *spec, const char *labels,
			enum drain_mode mode)
{
	const char *missing = first_unmatched(labels, spec->patterns ?: "");
	char *named = match_labels(labels, spec->patterns ?: "");
	int status = missing ? explain_unmatched(spec->name, labels, missing) : change(sem, spec, named, mode);

	free(named);
	return status;
}

int drain_slots(struct ksem *sem, const struct drain_spec *spec, enum drain_mode mode)
{
	struct ksem_info *info = spec->patterns ? ksem_get_info(sem) : NULL;
	int status;

	if (spec->patterns && !info)
		return explain_open(ksem_name(sem), KSEM_OPEN_LOOK, errno);
	status = change_among(sem, spec, info ? info->slots : "", mode);
	ksem_free(info);
	return status;
}

int apply_drain(const struct drain_spec *spec, bool dry_run, const char *labels)
{
	struct ksem *sem = ksem_open_with(spec->name, 0, NULL);
	int status;

	if (dry_run && labels)
		status = change_among(sem, spec, labels, DRAIN_REHEARSE);
	else if (sem)
		status = drain_slots(sem, spec, dry_run ? DRAIN_REHEARSE : DRAIN_APPLY);
	else
		status = explain_open(spec->name, 0, errno);
	ksem_close(sem);
	return status;
}
