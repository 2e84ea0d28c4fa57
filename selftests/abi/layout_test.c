// SPDX-License-Identifier: GPL-2.0-only
/*
 * The numbers that compiled programs depend on. A change to a line here breaks
 * those programs: only add. The library's structures may grow at the end.
 */
#include <ksem.h>

#include "kselftest.h"

struct pin {
	const char *what;
	unsigned long value, pinned_value;	/* of a field, its offset */
	size_t size, pinned_size;
};

#define CONSTANT(name, value) { #name, name, value, 0, 0 }
#define STRUCT(type, size) { #type, 0, 0, sizeof(struct type), size }
#define FIELD(type, field, offset, size) {					\
	#type "." #field, offsetof(struct type, field), offset,			\
	sizeof(((struct type *)0)->field), size					\
}

/* Only the library's structures may depend on the width of a pointer. */
#define BY_WIDTH(on_64_bit, on_32_bit) (sizeof(void *) == 8 ? (on_64_bit) : (on_32_bit))

static const struct pin ioctl_numbers[] = {
	CONSTANT(KSEM_IOC_TYPE, 0xbc),
	CONSTANT(KSEM_IOC_FEATURES, 0x8030bc00),
	CONSTANT(KSEM_IOC_OPEN, 0x4088bc01),
	CONSTANT(KSEM_IOC_LIST, 0xc018bc02),
	CONSTANT(KSEM_IOC_GATE_LIST, 0xc018bc03),
	CONSTANT(KSEM_IOC_GATE_REMOVE, 0x4050bc04),
	CONSTANT(KSEM_IOC_DOWN, 0x0000bc10),
	CONSTANT(KSEM_IOC_TRY_DOWN, 0x0000bc11),
	CONSTANT(KSEM_IOC_UP, 0x0000bc12),
	CONSTANT(KSEM_IOC_ACQUIRE, 0x4040bc13),
	CONSTANT(KSEM_IOC_RELEASE, 0x4020bc14),
	CONSTANT(KSEM_IOC_REQUEST, 0x4040bc15),
	CONSTANT(KSEM_IOC_STAT, 0x8020bc16),
	CONSTANT(KSEM_IOC_INFO, 0xc018bc17),
	CONSTANT(KSEM_IOC_WHO, 0xc018bc18),
	CONSTANT(KSEM_IOC_SET, 0x4040bc19),
	CONSTANT(KSEM_IOC_REVOKE, 0x4010bc1a),
	CONSTANT(KSEM_IOC_REMOVE, 0x0000bc1b),
	CONSTANT(KSEM_IOC_GATE_ADD, 0x4050bc1c),
	CONSTANT(KSEM_IOC_COLLECT, 0x4010bc30),
	CONSTANT(KSEM_IOC_CANCEL, 0x0000bc31),
};

static const struct pin kernel_constants[] = {
	CONSTANT(KSEM_NAME_SIZE, 64),
	CONSTANT(KSEM_LABEL_SIZE, 256),
	CONSTANT(KSEM_NOTE_SIZE, 256),
	CONSTANT(KSEM_LIMIT_MAX, 1048576),
	CONSTANT(KSEM_SLOTS_MAX, 4096),
	CONSTANT(KSEM_UNLIMITED, 0xffffffff),
	CONSTANT(KSEM_FEATURE_SLOTS, 0x1),
	CONSTANT(KSEM_FEATURE_POLL, 0x2),
	CONSTANT(KSEM_FEATURE_UNOWNED, 0x4),
	CONSTANT(KSEM_FEATURE_PIDFD, 0x8),
	CONSTANT(KSEM_FEATURE_GATES, 0x10),
	CONSTANT(KSEM_CONFIG_LIMIT, 0x1),
	CONSTANT(KSEM_CONFIG_SLOTS, 0x2),
	CONSTANT(KSEM_CONFIG_PER_SLOT, 0x4),
	CONSTANT(KSEM_CONFIG_MAX_WAITERS, 0x8),
	CONSTANT(KSEM_CONFIG_MODE, 0x10),
	CONSTANT(KSEM_CONFIG_OWNER, 0x20),
	CONSTANT(KSEM_CONFIG_GROUP, 0x40),
	CONSTANT(KSEM_CONFIG_PERMANENT, 0x80),
	CONSTANT(KSEM_CONFIG_INITIAL, 0x100),
	CONSTANT(KSEM_OPEN_LOOK, 0x1),
	CONSTANT(KSEM_OPEN_USE, 0x2),
	CONSTANT(KSEM_OPEN_CREATE, 0x4),
	CONSTANT(KSEM_OPEN_EXCL, 0x8),
	CONSTANT(KSEM_OPEN_TEMPORARY, 0x10),
	CONSTANT(KSEM_OPEN_UNOWNED, 0x20),
	CONSTANT(KSEM_KIND_TEMPORARY, 0x1),
	CONSTANT(KSEM_KIND_UNOWNED, 0x2),
	CONSTANT(KSEM_KIND_GATED, 0x4),
	CONSTANT(KSEM_KIND_REMOVED, 0x8),
	CONSTANT(KSEM_ACQUIRE_PIDFD, 0x1),
	CONSTANT(KSEM_ACQUIRE_TRY, 0x2),
	CONSTANT(KSEM_ACQUIRE_DEADLINE, 0x4),
	CONSTANT(KSEM_RELEASE_PIDFD, 0x1),
	CONSTANT(KSEM_RELEASE_ALL, 0x2),
	CONSTANT(KSEM_REMOVE_FORCE, 0x1),
	CONSTANT(KSEM_WHO_WAITING, 0x1),
	CONSTANT(KSEM_WHO_POLLED, 0x2),
	CONSTANT(KSEM_WHO_GATE, 0x4),
	CONSTANT(KSEM_WHO_DRIVER, 0x8),
	CONSTANT(KSEM_WHO_RELEASED, 0x10),
	CONSTANT(KSEM_GATE_BLOCK_AUTO, 0),
	CONSTANT(KSEM_GATE_BLOCK_ALWAYS, 1),
	CONSTANT(KSEM_GATE_BLOCK_NEVER, 2),
	CONSTANT(KSEM_GATE_UNPLUGGED, 0x1),
};

static const struct pin kernel_structures[] = {
	STRUCT(ksem_ioc_features, 48),
	FIELD(ksem_ioc_features, features, 0, 8),
	FIELD(ksem_ioc_features, limit_max, 8, 4),
	FIELD(ksem_ioc_features, slots_max, 12, 4),
	FIELD(ksem_ioc_features, user_semaphores, 16, 4),
	FIELD(ksem_ioc_features, user_label_bytes, 20, 4),
	FIELD(ksem_ioc_features, reserved, 24, 24),

	STRUCT(ksem_ioc_config, 64),
	FIELD(ksem_ioc_config, set, 0, 4),
	FIELD(ksem_ioc_config, limit, 4, 4),
	FIELD(ksem_ioc_config, per_slot, 8, 4),
	FIELD(ksem_ioc_config, max_waiters, 12, 4),
	FIELD(ksem_ioc_config, mode, 16, 4),
	FIELD(ksem_ioc_config, owner, 20, 4),
	FIELD(ksem_ioc_config, group, 24, 4),
	FIELD(ksem_ioc_config, initial, 28, 4),
	FIELD(ksem_ioc_config, slots, 32, 8),
	FIELD(ksem_ioc_config, slots_len, 40, 4),
	FIELD(ksem_ioc_config, reserved, 44, 20),

	STRUCT(ksem_ioc_open, 136),
	FIELD(ksem_ioc_open, name, 0, 64),
	FIELD(ksem_ioc_open, flags, 64, 4),
	FIELD(ksem_ioc_open, reserved, 68, 4),
	FIELD(ksem_ioc_open, config, 72, 64),

	STRUCT(ksem_ioc_stat, 32),
	FIELD(ksem_ioc_stat, id, 0, 8),
	FIELD(ksem_ioc_stat, kind, 8, 4),
	FIELD(ksem_ioc_stat, mode, 12, 4),
	FIELD(ksem_ioc_stat, owner, 16, 4),
	FIELD(ksem_ioc_stat, group, 20, 4),
	FIELD(ksem_ioc_stat, reserved, 24, 8),

	STRUCT(ksem_ioc_slot, 260),
	FIELD(ksem_ioc_slot, permits, 0, 4),
	FIELD(ksem_ioc_slot, label, 4, 256),

	STRUCT(ksem_ioc_grant, 16),
	FIELD(ksem_ioc_grant, slots, 0, 8),
	FIELD(ksem_ioc_grant, room, 8, 4),
	FIELD(ksem_ioc_grant, reserved, 12, 4),

	STRUCT(ksem_ioc_acquire, 64),
	FIELD(ksem_ioc_acquire, permits, 0, 4),
	FIELD(ksem_ioc_acquire, flags, 4, 4),
	FIELD(ksem_ioc_acquire, pidfd, 8, 4),
	FIELD(ksem_ioc_acquire, note_len, 12, 4),
	FIELD(ksem_ioc_acquire, note, 16, 8),
	FIELD(ksem_ioc_acquire, deadline_ns, 24, 8),
	FIELD(ksem_ioc_acquire, grant, 32, 16),
	FIELD(ksem_ioc_acquire, reserved, 48, 16),

	STRUCT(ksem_ioc_release, 32),
	FIELD(ksem_ioc_release, permits, 0, 4),
	FIELD(ksem_ioc_release, flags, 4, 4),
	FIELD(ksem_ioc_release, pidfd, 8, 4),
	FIELD(ksem_ioc_release, label_len, 12, 4),
	FIELD(ksem_ioc_release, label, 16, 8),
	FIELD(ksem_ioc_release, reserved, 24, 8),

	STRUCT(ksem_ioc_revoke, 16),
	FIELD(ksem_ioc_revoke, id, 0, 8),
	FIELD(ksem_ioc_revoke, flags, 8, 4),
	FIELD(ksem_ioc_revoke, reserved, 12, 4),

	STRUCT(ksem_ioc_query, 24),
	FIELD(ksem_ioc_query, buffer, 0, 8),
	FIELD(ksem_ioc_query, size, 8, 8),
	FIELD(ksem_ioc_query, flags, 16, 4),
	FIELD(ksem_ioc_query, reserved, 20, 4),

	STRUCT(ksem_rec_info, 112),
	FIELD(ksem_rec_info, size, 0, 4),
	FIELD(ksem_rec_info, name, 4, 4),
	FIELD(ksem_rec_info, slots, 8, 4),
	FIELD(ksem_rec_info, per_slot, 12, 4),
	FIELD(ksem_rec_info, limit, 16, 4),
	FIELD(ksem_rec_info, held, 20, 4),
	FIELD(ksem_rec_info, holders, 24, 4),
	FIELD(ksem_rec_info, waiters, 28, 4),
	FIELD(ksem_rec_info, max_waiters, 32, 4),
	FIELD(ksem_rec_info, nr_slots, 36, 4),
	FIELD(ksem_rec_info, stat, 40, 32),
	FIELD(ksem_rec_info, grants, 72, 8),
	FIELD(ksem_rec_info, timeouts, 80, 8),
	FIELD(ksem_rec_info, refusals, 88, 8),
	FIELD(ksem_rec_info, wait_total_ns, 96, 8),
	FIELD(ksem_rec_info, wait_max_ns, 104, 8),

	STRUCT(ksem_rec_who, 48),
	FIELD(ksem_rec_who, size, 0, 4),
	FIELD(ksem_rec_who, flags, 4, 4),
	FIELD(ksem_rec_who, id, 8, 8),
	FIELD(ksem_rec_who, age_ns, 16, 8),
	FIELD(ksem_rec_who, permits, 24, 4),
	FIELD(ksem_rec_who, pid, 28, 4),
	FIELD(ksem_rec_who, uid, 32, 4),
	FIELD(ksem_rec_who, command, 36, 4),
	FIELD(ksem_rec_who, note, 40, 4),
	FIELD(ksem_rec_who, slots, 44, 4),

	STRUCT(ksem_ioc_gate, 80),
	FIELD(ksem_ioc_gate, name, 0, 64),
	FIELD(ksem_ioc_gate, device_fd, 64, 4),
	FIELD(ksem_ioc_gate, block, 68, 4),
	FIELD(ksem_ioc_gate, flags, 72, 4),
	FIELD(ksem_ioc_gate, reserved, 76, 4),

	STRUCT(ksem_rec_gate, 40),
	FIELD(ksem_rec_gate, size, 0, 4),
	FIELD(ksem_rec_gate, flags, 4, 4),
	FIELD(ksem_rec_gate, name, 8, 4),
	FIELD(ksem_rec_gate, semaphore, 12, 4),
	FIELD(ksem_rec_gate, device, 16, 4),
	FIELD(ksem_rec_gate, block, 20, 4),
	FIELD(ksem_rec_gate, major, 24, 4),
	FIELD(ksem_rec_gate, minor, 28, 4),
	FIELD(ksem_rec_gate, opens, 32, 4),
	FIELD(ksem_rec_gate, reserved, 36, 4),
};

static const struct pin library_constants[] = {
	CONSTANT(KSEM_TRY, 0x1),
	CONSTANT(KSEM_PIDFD, 0x2),
	CONSTANT(KSEM_ALL, 0x4),
};

static const struct pin library_structures[] = {
	STRUCT(ksem_config, BY_WIDTH(40, 36)),
	FIELD(ksem_config, set, 0, 4),
	FIELD(ksem_config, limit, 4, 4),
	FIELD(ksem_config, slots, 8, BY_WIDTH(8, 4)),
	FIELD(ksem_config, per_slot, BY_WIDTH(16, 12), 4),
	FIELD(ksem_config, max_waiters, BY_WIDTH(20, 16), 4),
	FIELD(ksem_config, initial, BY_WIDTH(24, 20), 4),
	FIELD(ksem_config, mode, BY_WIDTH(28, 24), 4),
	FIELD(ksem_config, owner, BY_WIDTH(32, 28), 4),
	FIELD(ksem_config, group, BY_WIDTH(36, 32), 4),

	STRUCT(ksem_options, BY_WIDTH(24, 16)),
	FIELD(ksem_options, flags, 0, 4),
	FIELD(ksem_options, pidfd, 4, 4),
	FIELD(ksem_options, deadline, 8, BY_WIDTH(8, 4)),
	FIELD(ksem_options, note, BY_WIDTH(16, 12), BY_WIDTH(8, 4)),

	STRUCT(ksem_slot, 260),
	FIELD(ksem_slot, permits, 0, 4),
	FIELD(ksem_slot, label, 4, 256),

	STRUCT(ksem_claim, BY_WIDTH(32, 20)),
	FIELD(ksem_claim, sem, 0, BY_WIDTH(8, 4)),
	FIELD(ksem_claim, permits, BY_WIDTH(8, 4), 4),
	FIELD(ksem_claim, nr_slots, BY_WIDTH(12, 8), 4),
	FIELD(ksem_claim, slots, BY_WIDTH(16, 12), BY_WIDTH(8, 4)),
	FIELD(ksem_claim, room, BY_WIDTH(24, 16), BY_WIDTH(8, 4)),

	STRUCT(ksem_guard, BY_WIDTH(16, 8)),
	FIELD(ksem_guard, sem, 0, BY_WIDTH(8, 4)),
	FIELD(ksem_guard, permits, BY_WIDTH(8, 4), 4),

	STRUCT(ksem_stat, 24),
	FIELD(ksem_stat, id, 0, 8),
	FIELD(ksem_stat, kind, 8, 4),
	FIELD(ksem_stat, mode, 12, 4),
	FIELD(ksem_stat, owner, 16, 4),
	FIELD(ksem_stat, group, 20, 4),

	STRUCT(ksem_info, BY_WIDTH(96, 84)),
	FIELD(ksem_info, name, 0, BY_WIDTH(8, 4)),
	FIELD(ksem_info, slots, BY_WIDTH(8, 4), BY_WIDTH(8, 4)),
	FIELD(ksem_info, stat, BY_WIDTH(16, 8), BY_WIDTH(8, 4)),
	FIELD(ksem_info, nr_slots, BY_WIDTH(24, 12), 4),
	FIELD(ksem_info, per_slot, BY_WIDTH(28, 16), 4),
	FIELD(ksem_info, limit, BY_WIDTH(32, 20), 4),
	FIELD(ksem_info, held, BY_WIDTH(36, 24), 4),
	FIELD(ksem_info, free, BY_WIDTH(40, 28), 4),
	FIELD(ksem_info, holders, BY_WIDTH(44, 32), 4),
	FIELD(ksem_info, waiters, BY_WIDTH(48, 36), 4),
	FIELD(ksem_info, max_waiters, BY_WIDTH(52, 40), 4),
	FIELD(ksem_info, grants, BY_WIDTH(56, 44), 8),
	FIELD(ksem_info, timeouts, BY_WIDTH(64, 52), 8),
	FIELD(ksem_info, refusals, BY_WIDTH(72, 60), 8),
	FIELD(ksem_info, wait_total_ns, BY_WIDTH(80, 68), 8),
	FIELD(ksem_info, wait_max_ns, BY_WIDTH(88, 76), 8),

	STRUCT(ksem_entry, BY_WIDTH(56, 44)),
	FIELD(ksem_entry, id, 0, 8),
	FIELD(ksem_entry, age_ns, 8, 8),
	FIELD(ksem_entry, flags, 16, 4),
	FIELD(ksem_entry, permits, 20, 4),
	FIELD(ksem_entry, pid, 24, 4),
	FIELD(ksem_entry, uid, 28, 4),
	FIELD(ksem_entry, command, 32, BY_WIDTH(8, 4)),
	FIELD(ksem_entry, note, BY_WIDTH(40, 36), BY_WIDTH(8, 4)),
	FIELD(ksem_entry, slots, BY_WIDTH(48, 40), BY_WIDTH(8, 4)),

	STRUCT(ksem_gate, BY_WIDTH(48, 32)),
	FIELD(ksem_gate, name, 0, BY_WIDTH(8, 4)),
	FIELD(ksem_gate, semaphore, BY_WIDTH(8, 4), BY_WIDTH(8, 4)),
	FIELD(ksem_gate, device, BY_WIDTH(16, 8), BY_WIDTH(8, 4)),
	FIELD(ksem_gate, flags, BY_WIDTH(24, 12), 4),
	FIELD(ksem_gate, block, BY_WIDTH(28, 16), 4),
	FIELD(ksem_gate, major, BY_WIDTH(32, 20), 4),
	FIELD(ksem_gate, minor, BY_WIDTH(36, 24), 4),
	FIELD(ksem_gate, opens, BY_WIDTH(40, 28), 4),

	STRUCT(ksem_features, 24),
	FIELD(ksem_features, features, 0, 8),
	FIELD(ksem_features, limit_max, 8, 4),
	FIELD(ksem_features, slots_max, 12, 4),
	FIELD(ksem_features, user_semaphores, 16, 4),
	FIELD(ksem_features, user_label_bytes, 20, 4),
};

static void check(const char *title, const struct pin *pins, size_t count)
{
	int changed = 0;

	for (const struct pin *pin = pins; pin < pins + count; pin++) {
		if (pin->value == pin->pinned_value && pin->size == pin->pinned_size)
			continue;
		ksft_print_msg("%s is %#lx, size %zu, but is pinned at %#lx, size %zu\n", pin->what,
			       pin->value, pin->size, pin->pinned_value, pin->pinned_size);
		changed++;
	}
	ksft_test_result(!changed, "%s, %zu-bit\n", title, 8 * sizeof(void *));
}

#define CHECK(pins) check(#pins, pins, ARRAY_SIZE(pins))

int main(void)
{
	ksft_print_header();
	ksft_set_plan(5);
	CHECK(ioctl_numbers);
	CHECK(kernel_constants);
	CHECK(kernel_structures);
	CHECK(library_constants);
	CHECK(library_structures);
	ksft_finished();
}
