// SPDX-License-Identifier: GPL-2.0-only
/* The example driver. */
#include "kselftest_harness.h"

#include "../../../userspace/examples/driver/ksem_example.h"
#include "child.h"
#include "module.h"

static int submit(int device, unsigned long ms)
{
	return raw_ioctl(device, EXAMPLE_IOC_SUBMIT, ms);
}

FIXTURE(example) {
	int sem, device;
};

FIXTURE_SETUP(example)
{
	ASSERT_EQ(0, module_load("ksem_example"));
	self->sem = raw_open(EXAMPLE_SEMAPHORE);
	self->device = open(EXAMPLE_DEVICE, O_RDWR);
}

FIXTURE_TEARDOWN_PARENT(example)
{
	EXPECT_TRUE(module_unload("ksem_example"));
	EXPECT_TRUE(WAIT_FOR(raw_open_with(EXAMPLE_SEMAPHORE, 0, NULL) == -ENOENT));
}

TEST_F_TIMEOUT(example, the_interrupt_releases, TEST_SECONDS)
{
	ASSERT_EQ(-EINVAL, submit(self->device, EXAMPLE_MAX_MS + 1));
	ASSERT_EQ(0, submit(self->device, EXAMPLE_MAX_MS));
	for (int i = 0; i < 20; i++)
		ASSERT_EQ(0, submit(self->device, i % 3));
	ASSERT_TRUE(WAIT_FOR(raw_held(self->sem) == 1));
	ASSERT_EQ(21, raw_info(self->sem).grants);
}

TEST_F_TIMEOUT(example, shares_a_live_limit_with_processes, TEST_SECONDS)
{
	struct child submitter;

	ASSERT_EQ(0, raw_down(self->sem, 1));
	ASSERT_EQ(0, submit(self->device, EXAMPLE_MAX_MS));
	ASSERT_EQ(-EAGAIN, submit(open(EXAMPLE_DEVICE, O_RDWR | O_NONBLOCK), 0));
	ASSERT_EQ(0, strcmp("ksem_example", raw_who(self->sem, 1).command));

	CHILD(&submitter)
		child_report(&submitter, submit(self->device, EXAMPLE_MAX_MS));
	ASSERT_TRUE(wait_for_waiters(self->sem, 1));
	ASSERT_EQ(0, raw_resize(self->sem, 3));
	ASSERT_EQ(0, child_result(&submitter));
	ASSERT_EQ(3, raw_held(self->sem));
}

TEST_F_TIMEOUT(example, unloading_returns_its_permits, TEST_SECONDS)
{
	struct child waiter;

	ASSERT_EQ(0, submit(self->device, EXAMPLE_MAX_MS));
	ASSERT_EQ(0, submit(self->device, EXAMPLE_MAX_MS));
	close(self->device);
	waiter = child_waiting(self->sem, 2);
	ASSERT_TRUE(module_unload("ksem_example"));
	ASSERT_EQ(0, child_result(&waiter));
}

TEST_HARNESS_MAIN
