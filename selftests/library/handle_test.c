// SPDX-License-Identifier: GPL-2.0-only
/* Opening, creating and closing. */
#include <malloc.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include "fixture.h"

static int next_descriptor(void)
{
	int fd = dup(STDOUT_FILENO);

	close(fd);
	return fd;
}

LIB_TEST(open_reaches_the_same_semaphore)
{
	struct ksem *again = ksem_open(ksem_name(self->a));

	ASSERT_NE(NULL, again);
	EXPECT_STREQ(ksem_name(self->a), ksem_name(again));
	EXPECT_EQ(1, ksem_created(self->a));
	EXPECT_EQ(0, ksem_created(again));
	EXPECT_EQ(0, ksem_acquire(again, 1));
	EXPECT_EQ(1, raw_held(self->raw_a));
	EXPECT_EQ(0, ksem_release(self->a, 1));
}

LIB_TEST(create_or_open_leaves_what_exists)
{
	unsigned int flags = KSEM_OPEN_USE | KSEM_OPEN_CREATE;
	struct ksem *again = ksem_open_with(ksem_name(self->a), flags, LIMIT(9));

	ASSERT_NE(NULL, again);
	EXPECT_EQ(0, ksem_created(again));
	EXPECT_EQ(2U, raw_info(self->raw_a).limit);
	flags |= KSEM_OPEN_EXCL;
	EXPECT_NULL_WITH(EEXIST, ksem_open_with(ksem_name(again), flags, LIMIT(2)));
}

LIB_TEST(every_setting_reaches_the_module)
{
	struct ksem *sem = temporary("c", SETTINGS(
		.set = KSEM_CONFIG_SLOTS | KSEM_CONFIG_PER_SLOT | KSEM_CONFIG_MAX_WAITERS |
		       KSEM_CONFIG_MODE | KSEM_CONFIG_OWNER | KSEM_CONFIG_GROUP,
		.slots = "x,y", .per_slot = 3, .max_waiters = 7, .mode = 0640, .owner = ALICE,
		.group = STAFF));
	struct ksem_rec_info info = raw_info(raw_open(ksem_name(sem)));

	EXPECT_EQ(2U, info.nr_slots);
	EXPECT_EQ(6U, info.limit);
	EXPECT_EQ(7U, info.max_waiters);
	EXPECT_EQ(0640U, info.stat.mode);
	EXPECT_EQ((uid_t)ALICE, info.stat.owner);
	EXPECT_EQ((gid_t)STAFF, info.stat.group);
}

LIB_TEST(unowned_starts_at_its_initial_count)
{
	char name[KSEM_NAME_SIZE];
	struct ksem *sem;

	sem = ksem_open_with(unique_name(name, "c"), CREATE_TEMPORARY | KSEM_OPEN_UNOWNED,
			     SETTINGS(.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_INITIAL, .limit = 3,
				      .initial = 1));
	ASSERT_NE(NULL, sem);
	EXPECT_EQ(2, raw_held(raw_open(name)));
	EXPECT_EQ(0, ksem_release(sem, 2));
	EXPECT_FAILS(EOVERFLOW, ksem_release(sem, 1));
}

LIB_TEST(settings_that_do_not_count_are_not_read)
{
	struct ksem_config config;

	memset(&config, 0xa5, sizeof(config));
	config.set = KSEM_CONFIG_LIMIT;
	config.limit = 5;
	EXPECT_EQ(5U, raw_info(raw_open(ksem_name(temporary("c", &config)))).limit);
}

LIB_TEST(name_lengths)
{
	char name[KSEM_NAME_SIZE + 1] = {};
	size_t length = strlen(unique_name(name, ""));
	struct ksem *sem;

	memset(name + length, 'x', KSEM_NAME_SIZE - 1 - length);
	sem = ksem_open_with(name, CREATE_TEMPORARY, LIMIT(1));
	ASSERT_NE(NULL, sem);
	EXPECT_STREQ(name, ksem_name(sem));

	/* Cut short, it would name the semaphore above. */
	name[KSEM_NAME_SIZE - 1] = 'x';
	EXPECT_NULL_WITH(ENAMETOOLONG, ksem_open(name));
}

LIB_TEST(failed_opens_leave_nothing_behind)
{
	int next = next_descriptor();
	char name[KSEM_NAME_SIZE];
	size_t allocated;

	EXPECT_NULL_WITH(ENOENT, ksem_open(unique_name(name, "missing")));
	allocated = mallinfo2().uordblks;
	EXPECT_NULL_WITH(EINVAL, ksem_open(NULL));
	EXPECT_NULL_WITH(EINVAL, ksem_open(""));
	EXPECT_NULL_WITH(EINVAL, ksem_open("a/b"));
	EXPECT_NULL_WITH(EINVAL, ksem_open_with(name, 1U << 31, NULL));
	EXPECT_NULL_WITH(EINVAL, ksem_open_with(name, KSEM_OPEN_USE, LIMIT(1)));
	EXPECT_NULL_WITH(EINVAL, ksem_open_with(name, CREATE_TEMPORARY, NULL));
	EXPECT_NULL_WITH(EINVAL, ksem_open_with(name, CREATE_TEMPORARY, SLOTS(NULL)));
	EXPECT_NULL_WITH(ENOENT, ksem_open(name));
	EXPECT_EQ(next, next_descriptor());
	EXPECT_EQ(allocated, mallinfo2().uordblks);
}

LIB_TEST(flags_decide_what_a_handle_may_do)
{
	struct ksem *reader = ksem_open_with(ksem_name(self->a), KSEM_OPEN_LOOK, NULL);
	struct child child;

	ASSERT_NE(NULL, reader);
	EXPECT_FAILS(EACCES, ksem_acquire(reader, 1));
	CHILD(&child) {
		become_user(ALICE, NO_GROUP);
		child_report(&child, ksem_open(ksem_name(self->a)) ? 0 : errno);
	}
	EXPECT_EQ(EACCES, child_result(&child));
	EXPECT_EQ(0, child_wait(&child));
}

LIB_TEST(handles_are_close_on_exec)
{
	int fd = next_descriptor();
	struct ksem *sem = ksem_open(ksem_name(self->a));

	ASSERT_NE(NULL, sem);
	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	ksem_close(sem);
	EXPECT_FAILS(EBADF, fcntl(fd, F_GETFD));
}

static void close_stdio(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		close(fd);
}

LIB_TEST(no_descriptor_is_a_standard_one)
{
	struct child child;

	CHILD(&child) {
		struct ksem *sem;
		int request;

		close_stdio();
		sem = ksem_open(ksem_name(self->a));
		request = ksem_request(sem, 1, NULL);
		child_report(&child, fcntl(request, F_GETFD));
		child_report(&child, ksem_collect(request, NULL, 0));
		child_report(&child, fcntl(ksem_keep(sem, 0), F_GETFD));
		child_report(&child, fcntl(ksem_watch(sem, 0), F_GETFD));
		child_report(&child, fcntl(ksem_watch(NULL, 0), F_GETFD));
		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			child_report(&child, open("/dev/null", O_RDWR));
	}
	EXPECT_EQ(FD_CLOEXEC, child_result(&child));
	EXPECT_EQ(0, child_result(&child));
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(FD_CLOEXEC, child_result(&child));
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		EXPECT_EQ(fd, child_result(&child));
	EXPECT_EQ(0, child_wait(&child));
}

LIB_TEST(with_only_standard_descriptors_free_it_is_emfile)
{
	struct child child;

	CHILD(&child) {
		close_stdio();
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, 3 });
		child_report(&child, ksem_open(ksem_name(self->a)) ? 0 : -errno);
		child_report(&child, or_errno(ksem_request(self->a, 1, NULL)));
		child_report(&child, raw_held(self->raw_a));
		child_report(&child, open("/dev/null", O_RDWR));
	}
	EXPECT_EQ(-EMFILE, child_result(&child));
	EXPECT_EQ(-EMFILE, child_result(&child));
	EXPECT_EQ(0, child_result(&child));
	EXPECT_EQ(STDIN_FILENO, child_result(&child));
	EXPECT_EQ(0, child_wait(&child));
}

LIB_TEST(the_default_mode_gives_others_nothing)
{
	struct child child;

	EXPECT_EQ(0660U, raw_info(self->raw_a).stat.mode);
	CHILD(&child) {
		struct ksem_features *features;

		become_user(ALICE, NO_GROUP);
		child_report(&child, ksem_who(ksem_open_with(ksem_name(self->a), 0, NULL)) ? 0 : errno);
		features = ksem_get_features();
		child_report(&child, features ? features->uid : 0);
	}
	EXPECT_EQ(EACCES, child_result(&child));
	EXPECT_EQ(ALICE, child_result(&child));
	EXPECT_EQ(0, child_wait(&child));
}

LIB_TEST(close_releases_nothing_and_preserves_errno)
{
	ASSERT_EQ(0, ksem_acquire(self->a, 1));
	errno = EDOM;
	ksem_close(self->a);
	ksem_close(NULL);
	ksem_free(NULL);
	ksem_request_close(-1);
	EXPECT_EQ(EDOM, errno);
	EXPECT_EQ(1, raw_held(self->raw_a));
}

LIB_TEST(no_device_is_enodev)
{
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount("none", "/dev", "tmpfs", 0, NULL));

	EXPECT_NULL_WITH(ENODEV, ksem_open(ksem_name(self->a)));
	EXPECT_NULL_WITH(ENODEV, ksem_list());
	EXPECT_NULL_WITH(ENODEV, ksem_gate_list());
	EXPECT_NULL_WITH(ENODEV, ksem_get_features());
	EXPECT_FAILS(ENODEV, ksem_gate_remove("gate"));
	EXPECT_STREQ(KSEM_VERSION, ksem_version());
}

LIB_TEST(no_descriptor_is_emfile)
{
	struct rlimit limit = { next_descriptor(), next_descriptor() };

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &limit));
	EXPECT_NULL_WITH(EMFILE, ksem_open(ksem_name(self->a)));
	EXPECT_FAILS(EMFILE, ksem_request(self->a, 1, NULL));
	EXPECT_EQ(0, raw_held(self->raw_a));
}

TEST_HARNESS_MAIN
