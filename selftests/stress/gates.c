// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "../lib/driver/witness.h"
#include "gates.h"

const struct gate witness_gate = { PREFIX "witness", "/dev/" PREFIX "witness", WITNESS_DEVICE };
const struct gate second_gate = { PREFIX "second", "/dev/" PREFIX "second", WITNESS_DEVICE };
const struct gate zero_gate = { PREFIX "zero", "/dev/" PREFIX "zero", "/dev/zero" };
const struct gate pool_gates[2] = {
	{ PREFIX "pool-a", "/dev/" PREFIX "pool-a", "/dev/zero" },
	{ PREFIX "pool-b", "/dev/" PREFIX "pool-b", "/dev/zero" },
};
const struct gate plug_gate = { PREFIX "plug", WITNESS_PLUG, NULL };

int gate_device(const struct gate *gate)
{
	struct stat original;

	if (gate->copy_of && access(gate->node, F_OK)) {
		SYS(stat(gate->copy_of, &original));
		SYS(mknod(gate->node, original.st_mode, original.st_rdev));
	}
	return SYS(open(gate->node, O_PATH | O_CLOEXEC));
}

int gate_register(const struct gate *gate, int sem, int device, struct gate_terms terms)
{
	struct ksem_ioc_gate_v3 arg = {
		.base = {
			.base.device_fd = device,
			.wait_ns = terms.wait_ns,
			.slot = (uintptr_t)terms.slot,
			.slot_len = strlen(terms.slot ?: ""),
			.options = terms.options | KSEM_GATE_IN_PLACE | (terms.pass ? KSEM_GATE_PASS : 0),
		},
		.pass = (uintptr_t)terms.pass,
		.pass_len = strlen(terms.pass ?: ""),
	};

	strcpy(arg.base.base.name, gate->name);
	return raw_ioctl(sem, terms.pass ? KSEM_IOC_GATE_ADD_V3 : KSEM_IOC_GATE_ADD_V2, &arg);
}

int gate_cover(const struct gate *gate, int device)
{
	/* mount() copies a page, and takes a fault after the first byte for the end. */
	static char data[4096];

	snprintf(data, sizeof(data), "fd=%d", device);
	return or_errno(mount("ksem", gate->node, KSEM_COVER_TYPE, 0, data));
}

bool gate_is_covered(const struct gate *gate)
{
	struct statfs file_system;

	return !statfs(gate->node, &file_system) && file_system.f_type == KSEM_COVER_MAGIC;
}

int gate_add_with(const struct gate *gate, int sem, struct gate_terms terms)
{
	int device = gate_device(gate);
	int result = gate_register(gate, sem, device, terms);

	if (!result && !gate_is_covered(gate))
		result = gate_cover(gate, device);
	close(device);
	return result;
}

int gate_unregister(const struct gate *gate, int handle)
{
	struct ksem_ioc_gate arg = {};

	strcpy(arg.name, gate->name);
	return raw_ioctl(handle, KSEM_IOC_GATE_REMOVE, &arg);
}

unsigned int gate_opens(const struct gate *gate, int handle)
{
	struct records all = raw_query(handle, KSEM_IOC_GATE_LIST);
	const struct ksem_rec_gate *record;
	unsigned int opens = 0;

	for_each_record(record, all)
		if (!strcmp(record_text(record, name), gate->name))
			opens = record->opens;
	free(all.data);
	return opens;
}

int gate_uncover(const struct gate *gate)
{
	return gate_is_covered(gate) ? or_errno(umount2(gate->node, MNT_DETACH)) : 0;
}

int gate_remove(const struct gate *gate)
{
	int handle = raw_device();
	int result = gate_unregister(gate, handle);

	close(handle);
	return gate_uncover(gate) ?: result;
}

void gates_clear_away(void)
{
	static const struct gate *const gates[] = {
		&witness_gate, &second_gate, &zero_gate, &pool_gates[0], &pool_gates[1], &plug_gate,
	};

	for (size_t i = 0; i < ARRAY_SIZE(gates); i++) {
		/* No gate has been added to a node that was never made. */
		if (gates[i]->copy_of && access(gates[i]->node, F_OK))
			continue;
		gate_remove(gates[i]);
		if (gates[i]->copy_of)
			unlink(gates[i]->node);
	}
}
