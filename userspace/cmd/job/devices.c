// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "job/devices.h"
#include "job/process.h"
#include "output/explain.h"
#include "output/say.h"

static void put_devices(FILE *out, struct ksem_gate **gates, const char *name, const char *label)
{
	for (; *gates; gates++)
		if (!strcmp((*gates)->semaphore, name) && !strcmp((*gates)->slot, label) &&
		    !((*gates)->flags & KSEM_GATE_UNPLUGGED))
			fprintf(out, "%s%s", ftell(out) ? "," : "", (*gates)->device);
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(struct ksem_gate *const *)a)->name, (*(struct ksem_gate *const *)b)->name);
}

char *join_devices(const struct ksem_claim *claims, size_t count)
{
	struct ksem_gate **gates = NULL;
	size_t size = 0, nr_gates = 0;
	char *list;
	FILE *out;

	for (size_t i = 0; i < count && !gates; i++)
		if (kind_of(claims[i].sem) & KSEM_KIND_GATED)
			gates = ksem_gate_list();
	if (!gates)
		return NULL;
	while (gates[nr_gates])
		nr_gates++;
	qsort(gates, nr_gates, sizeof(*gates), by_name);
	out = must(open_memstream(&list, &size));
	for (const struct ksem_claim *claim = claims; claim < claims + count; claim++) {
		for (unsigned int i = 0; i < claim->nr_slots; i++)
			put_devices(out, gates, ksem_name(claim->sem), claim->slots[i].label);
		put_devices(out, gates, ksem_name(claim->sem), "");
	}
	fclose(out);
	ksem_free(gates);
	if (size)
		return list;
	free(list);
	return NULL;
}

void export_devices(const struct wait *wait)
{
	char *devices = join_devices(wait->claims, wait->count);

	set_variable(DEVICES_VARIABLE, devices);
	free(devices);
}
