// SPDX-License-Identifier: GPL-2.0-only
/* Changing, revoking, removing, and gates. */
#include <limits.h>

#include "fixture.h"
#include "parameter.h"
#include "../lib/driver/witness.h"

LIB_TEST(set_keeps_what_is_omitted)
{
	ASSERT_EQ(0, ksem_set(self->a, SETTINGS(.set = KSEM_CONFIG_MODE, .mode = 0600,
						.limit = 9)));
	EXPECT_EQ(2U, raw_info(self->raw_a).limit);
	ASSERT_EQ(0, ksem_set(self->a, SLOTS("x,y,z")));
	EXPECT_EQ(3U, raw_info(self->raw_a).limit);
	ASSERT_EQ(0, ksem_set(self->a, SETTINGS(.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_LIMIT,
						.slots = "", .limit = 5)));
	EXPECT_EQ(0U, raw_info(self->raw_a).nr_slots);
	ASSERT_EQ(0, ksem_set(self->a, SETTINGS(.set = KSEM_CONFIG_PERMANENT)));
	EXPECT_EQ(KSEM_KIND_SYSTEM, raw_info(self->raw_a).stat.kind);
	EXPECT_EQ(0600U, raw_info(self->raw_a).stat.mode);
}

LIB_TEST(bad_settings_change_nothing)
{
	size_t size = 2 * KSEM_SLOTS_MAX * KSEM_LABEL_SIZE;
	char *endless = calloc(size + 1, 1);

	memset(endless, 'x', size);
	EXPECT_FAILS(E2BIG, ksem_set(self->a, SLOTS(endless)));
	EXPECT_FAILS(EINVAL, ksem_set(self->a, NULL));
	EXPECT_FAILS(EINVAL, ksem_set(self->a, SLOTS(NULL)));
	EXPECT_FAILS(EINVAL, ksem_set(self->a, SLOTS("x,x")));
	EXPECT_FAILS(EINVAL, ksem_set(self->a, SETTINGS(.set = 1U << 31)));
	EXPECT_FAILS(EINVAL, ksem_set(self->a, LIMIT(KSEM_LIMIT_MAX + 1)));
	EXPECT_EQ(2U, raw_info(self->raw_a).limit);
	free(endless);
}

LIB_TEST(revoke_works_once)
{
	uint64_t id;

	ASSERT_EQ(0, ksem_acquire(self->a, 2));
	id = raw_who(self->raw_a, 0).id;
	EXPECT_FAILS(ENOENT, ksem_revoke(self->a, id + (1ULL << 32)));
	EXPECT_EQ(0, ksem_revoke(self->a, id));
	EXPECT_EQ(0, ksem_try_acquire(self->a, 1));
	EXPECT_FAILS(ENOENT, ksem_revoke(self->a, id));
	EXPECT_EQ(1, raw_held(self->raw_a));
}

LIB_TEST(remove_needs_force_while_held)
{
	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	EXPECT_FAILS(EBUSY, ksem_remove(self->a, 0));
	EXPECT_FAILS(EINVAL, ksem_remove(self->a, 2));
	EXPECT_EQ(0, ksem_remove(self->a, KSEM_REMOVE_FORCE));
	EXPECT_NULL_WITH(ENOENT, ksem_open(ksem_name(self->a)));
	EXPECT_FAILS(EIDRM, ksem_acquire(self->a, 1));
	EXPECT_EQ(0, ksem_release(self->a, 1));
}

static struct ksem_gate *find_gate(struct ksem_gate **gates, const char *name)
{
	while (*gates && strcmp((*gates)->name, name))
		gates++;
	return *gates;
}

LIB_TEST(gate_add_list_remove)
{
	char name[KSEM_NAME_SIZE];
	struct ksem_gate **gates, *gate;
	int fd;

	ASSERT_EQ(0, ksem_gate_add(self->a, unique_name(name, "gate"), "/dev/zero",
				   KSEM_GATE_BLOCK_NEVER));
	fd = open("/dev/zero", O_RDONLY);
	EXPECT_EQ(1, raw_held(self->raw_a));
	gates = ksem_gate_list();
	close(fd);
	EXPECT_EQ(0, ksem_gate_remove(name));
	EXPECT_FAILS(ENOENT, ksem_gate_remove(name));

	ASSERT_NE(NULL, gates);
	gate = find_gate(gates, name);
	ASSERT_NE(NULL, gate);
	EXPECT_STREQ(ksem_name(self->a), gate->semaphore);
	EXPECT_STREQ("/dev/zero", gate->device);
	EXPECT_EQ((unsigned int)KSEM_GATE_BLOCK_NEVER, gate->block);
	EXPECT_EQ(KSEM_GATE_IN_PLACE | KSEM_GATE_COVERING, gate->flags);
	EXPECT_EQ(1U, gate->major);
	EXPECT_EQ(5U, gate->minor);
	EXPECT_EQ(1U, gate->opens);
	ksem_free(gates);
}

LIB_TEST(the_options_of_a_gate_come_back)
{
	struct ksem_gate_options options = {
		.flags = KSEM_GATE_SHARE_SESSION, .block = KSEM_GATE_BLOCK_ALWAYS,
		.wait_ns = 5 * SEC, .slot = "",
	};
	struct ksem_gate **gates, *gate;
	char name[KSEM_NAME_SIZE];

	unique_name(name, "gate");
	ASSERT_EQ(0, ksem_set(self->a, SLOTS("x,y")));
	EXPECT_FAILS(EINVAL, ksem_gate_add_with(self->a, name, "/dev/zero", &options));
	options.slot = "y";
	options.flags |= KSEM_GATE_COVERING;
	EXPECT_FAILS(EINVAL, ksem_gate_add_with(self->a, name, "/dev/zero", &options));
	options.flags &= ~KSEM_GATE_COVERING;
	ASSERT_EQ(0, ksem_gate_add_with(self->a, name, "/dev/zero", &options));
	gates = ksem_gate_list();
	EXPECT_EQ(0, ksem_gate_remove(name));

	ASSERT_NE(NULL, gates);
	gate = find_gate(gates, name);
	ASSERT_NE(NULL, gate);
	EXPECT_EQ(options.flags | KSEM_GATE_IN_PLACE | KSEM_GATE_COVERING, gate->flags);
	EXPECT_EQ(options.block, gate->block);
	EXPECT_EQ(options.wait_ns, gate->wait_ns);
	EXPECT_STREQ("y", gate->slot);
	ksem_free(gates);
}

LIB_TEST(gate_add_does_not_open_the_device)
{
	long opens = witness_get("opens");
	char name[KSEM_NAME_SIZE];

	ASSERT_LE(0, opens);
	ASSERT_EQ(0, ksem_gate_add(self->a, unique_name(name, "gate"), WITNESS_DEVICE,
				   KSEM_GATE_BLOCK_AUTO));
	EXPECT_EQ(0, ksem_gate_remove(name));
	EXPECT_EQ(opens, witness_get("opens"));
}

LIB_TEST(bad_gates)
{
	char name[KSEM_NAME_SIZE], too_long[KSEM_NAME_SIZE + 1] = {};

	unique_name(name, "gate");
	memset(too_long, 'x', KSEM_NAME_SIZE);
	EXPECT_FAILS(EINVAL, ksem_gate_add(self->a, NULL, "/dev/zero", 0));
	EXPECT_FAILS(EINVAL, ksem_gate_add(self->a, name, NULL, 0));
	EXPECT_FAILS(EINVAL, ksem_gate_add(self->a, name, "/dev/zero", 3));
	EXPECT_FAILS(ENAMETOOLONG, ksem_gate_add(self->a, too_long, "/dev/zero", 0));
	EXPECT_FAILS(ENOENT, ksem_gate_add(self->a, name, "/dev/ksem-no-such-device", 0));
	EXPECT_FAILS(ENODEV, ksem_gate_add(self->a, name, "/dev", 0));
	EXPECT_FAILS(ENAMETOOLONG, ksem_gate_remove(too_long));
	EXPECT_EQ(KSEM_KIND_TEMPORARY | KSEM_KIND_SYSTEM, raw_info(self->raw_a).stat.kind);
}

TEST_HARNESS_MAIN
