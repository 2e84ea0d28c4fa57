// SPDX-License-Identifier: GPL-2.0-only
/* Who may look, acquire, change and give away. */
#include <sys/fsuid.h>
#include <sys/stat.h>

#include "fixture.h"

static int create_for_alice(mode_t mode)
{
	return raw_create_with(name, 0, CONFIG(.set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_MODE |
					       KSEM_CONFIG_OWNER | KSEM_CONFIG_GROUP, .limit = 2,
					       .mode = mode, .owner = ALICE, .group = STAFF));
}

static bool listed(void)
{
	struct records list = query_device(KSEM_IOC_LIST);
	const struct ksem_rec_info *info;

	for_each_record(info, list)
		if (!strcmp(record_text(info, name), name))
			return true;
	return false;
}

/* What the caller can do with the semaphore: list it, bind to look, bind to acquire */
static const char *rights(void)
{
	static char text[4];

	text[0] = listed() ? 'l' : '-';
	text[1] = raw_open_with(name, KSEM_OPEN_LOOK, NULL) == -EACCES ? '-' : 'r';
	text[2] = raw_open_with(name, KSEM_OPEN_USE, NULL) == -EACCES ? '-' : 'w';
	return text;
}

CASE(device_is_open_to_all)
{
	struct stat node;

	ASSERT_EQ(0, stat("/dev/ksem", &node));
	ASSERT_EQ(S_IFCHR | 0666, node.st_mode);
}

CASE(creator_owns_it_and_the_umask_plays_no_part)
{
	struct ksem_ioc_stat stat;

	become_user(ALICE, STAFF);
	umask(0777);
	stat = stat_of(raw_create_with(name, 0, LIMIT(1)));
	EXPECT_EQ(0660, stat.mode);
	EXPECT_EQ(ALICE, stat.owner);
	EXPECT_EQ(ALICE, stat.group);
}

CASE(group_members_acquire_but_do_not_manage)
{
	umask(077);
	AS_USER(ALICE, STAFF) {
		ASSERT_LE(0, raw_create_with(name, 0, CONFIG(.set = KSEM_CONFIG_LIMIT |
			  KSEM_CONFIG_MODE | KSEM_CONFIG_GROUP, .limit = 1, .mode = 0660,
			  .group = STAFF)));
	}
	AS_USER(BOB, STAFF) {
		int sem = raw_open(name);

		ASSERT_EQ(0, raw_down(sem, 1));
		EXPECT_EQ(-EPERM, raw_remove(sem, 0));
		EXPECT_EQ(-EPERM, raw_remove(sem, KSEM_REMOVE_FORCE));
		EXPECT_EQ(-EPERM, raw_resize(sem, 2));
		EXPECT_EQ(-EPERM, set_mode(sem, 0666));
		EXPECT_EQ(-EPERM, set_owner(sem, BOB));
		EXPECT_EQ(-EPERM, raw_revoke(sem, raw_who(sem, 0).id));
		EXPECT_EQ(0, raw_up(sem, 1));
	}
	AS_USER(CAROL, NO_GROUP) {
		EXPECT_STREQ("---", rights());
		EXPECT_EQ(-EACCES, raw_open_with(name, KSEM_OPEN_USE | KSEM_OPEN_CREATE, LIMIT(1)));
	}
	AS_USER(ALICE, NO_GROUP) {
		EXPECT_EQ(0, raw_remove(raw_open(name), 0));
	}
}

CASE(first_matching_class_decides)
{
	static const struct {
		mode_t mode;
		const char *owner, *member, *stranger;
	} modes[] = {
		{ 0642, "lrw", "lr-", "--w" },
		{ 0426, "lr-", "--w", "lrw" },
		{ 0160, "---", "lrw", "---" },
		{ 0214, "--w", "---", "lr-" },
	};
	int sem = create_for_alice(0);

	EXPECT_STREQ("lrw", rights());
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		ASSERT_EQ(0, set_mode(sem, modes[i].mode));
		AS_USER(ALICE, STAFF) {
			EXPECT_STREQ(modes[i].owner, rights());
		}
		AS_USER(BOB, STAFF) {
			EXPECT_STREQ(modes[i].member, rights());
		}
		AS_USER(CAROL, NO_GROUP) {
			EXPECT_STREQ(modes[i].stranger, rights());
		}
	}
}

CASE(file_system_ids_count)
{
	create_for_alice(0640);
	ASSERT_EQ(0, setresuid(BOB, CAROL, ALICE));
	EXPECT_STREQ("---", rights());
	setfsuid(ALICE);
	EXPECT_STREQ("lrw", rights());
}

CASE(anyone_binds_and_stats_but_gets_no_more)
{
	int sem;

	create_for_alice(0660);
	become_user(CAROL, NO_GROUP);
	sem = raw_open_with(name, 0, NULL);
	EXPECT_EQ(ALICE, stat_of(sem).owner);
	EXPECT_EQ(STAFF, stat_of(sem).group);
	EXPECT_EQ(0660, stat_of(sem).mode);
	EXPECT_EQ(-EACCES, raw_query(sem, KSEM_IOC_INFO).count);
	EXPECT_EQ(-EACCES, raw_query(sem, KSEM_IOC_WHO).count);
	EXPECT_EQ(-EACCES, raw_try(sem, 1));
}

CASE(handle_looks_if_the_mode_allows_without_asking)
{
	create_for_alice(0624);
	AS_USER(BOB, STAFF) {
		int sem = raw_open_with(name, KSEM_OPEN_USE, NULL);

		EXPECT_EQ(0, raw_down(sem, 1));
		EXPECT_EQ(-EACCES, raw_query(sem, KSEM_IOC_WHO).count);
	}
	AS_USER(CAROL, NO_GROUP) {
		EXPECT_EQ(2, raw_info(raw_open_with(name, 0, NULL)).limit);
	}
}

CASE(using_is_checked_at_binding_and_managing_at_each_call)
{
	int sem = create_for_alice(0);

	become_user(CAROL, NO_GROUP);
	EXPECT_EQ(0, raw_down(sem, 1));
	EXPECT_EQ(1, raw_held(sem));
	EXPECT_EQ(-EPERM, raw_resize(sem, 3));
	EXPECT_EQ(-EPERM, raw_revoke(sem, raw_who(sem, 0).id));
	EXPECT_EQ(-EPERM, raw_remove(sem, KSEM_REMOVE_FORCE));
}

CASE(creator_gets_its_rights_and_the_owner_manages_whatever_the_mode)
{
	int sem, bare;

	become_user(ALICE, STAFF);
	sem = create_for_alice(0);
	ASSERT_EQ(0, raw_down(sem, 1));
	ASSERT_STREQ("---", rights());
	bare = raw_open_with(name, 0, NULL);
	EXPECT_EQ(0, raw_revoke(bare, raw_who(sem, 0).id));
	EXPECT_EQ(0, set_mode(bare, 0600));
	EXPECT_STREQ("lrw", rights());
	EXPECT_EQ(0, raw_remove(bare, 0));
}

CASE(owner_follows_the_rules_of_chown)
{
	int sem = create_for_alice(0660);

	AS_USER(ALICE, NO_GROUP) {
		EXPECT_EQ(-EPERM, set_owner(sem, BOB));
		EXPECT_EQ(-EPERM, set_group(sem, BOB));
		/* Naming what is already so needs no right to it. */
		EXPECT_EQ(0, set_owner(sem, ALICE));
		EXPECT_EQ(0, set_group(sem, STAFF));
		EXPECT_EQ(0, set_group(sem, ALICE));
		EXPECT_EQ(-EPERM, set_group(sem, STAFF));
		EXPECT_EQ(-EPERM, raw_set(sem, .set = KSEM_CONFIG_LIMIT | KSEM_CONFIG_OWNER,
					  .limit = 7, .owner = BOB));
	}
	EXPECT_EQ(2, raw_info(sem).limit);
	EXPECT_EQ(ALICE, stat_of(sem).owner);
	EXPECT_EQ(ALICE, stat_of(sem).group);
	AS_USER(ALICE, STAFF) {
		EXPECT_EQ(0, set_group(sem, STAFF));
	}

	ASSERT_EQ(0, set_owner(sem, BOB));
	EXPECT_EQ(STAFF, stat_of(sem).group);
	AS_USER(ALICE, STAFF) {
		EXPECT_EQ(-EPERM, raw_resize(sem, 3));
	}
	AS_USER(BOB, NO_GROUP) {
		EXPECT_EQ(0, raw_resize(sem, 3));
	}
}

CASE(creating_follows_the_rules_of_chown)
{
	AS_USER(BOB, STAFF) {
		EXPECT_EQ(-EPERM, create_for_alice(0660));
	}
	AS_USER(ALICE, NO_GROUP) {
		EXPECT_EQ(-EPERM, create_for_alice(0660));
	}
	EXPECT_FALSE(exists(name));
}

CASE(cap_sys_admin_manages_but_does_not_give_away)
{
	int sem = create_for_alice(0);

	become_bob_with(CAP_SYS_ADMIN);
	EXPECT_STREQ("lrw", rights());
	EXPECT_EQ(0, raw_resize(sem, 3));
	EXPECT_EQ(-EPERM, set_owner(sem, CAROL));
	EXPECT_EQ(0, raw_remove(sem, 0));
}

CASE(cap_chown_gives_away_but_does_not_manage)
{
	int sem;

	become_bob_with(CAP_CHOWN);
	sem = raw_create(name, 1);
	EXPECT_EQ(0, set_group(sem, STAFF));
	EXPECT_EQ(0, set_owner(sem, ALICE));
	EXPECT_EQ(-EPERM, raw_resize(sem, 3));
	EXPECT_EQ(-EPERM, raw_remove(sem, 0));
}

CASE(a_private_name_can_be_created_only_by_its_user_or_an_administrator)
{
	struct ksem_ioc_features_v2 features;
	char private[KSEM_NAME_SIZE + 16];

	sprintf(private, "%s@%d", name, ALICE);
	AS_USER(BOB, NO_GROUP) {
		EXPECT_EQ(-EPERM, raw_create(private, 1));
		/* A user namespace in which he looks like her does not help. */
		ASSERT_EQ(0, unshare(CLONE_NEWUSER) ?: write_text("/proc/self/uid_map", "64101 64102 1"));
		ASSERT_EQ(ALICE, getuid());
		EXPECT_EQ(-EPERM, raw_create(private, 1));
		ASSERT_EQ(0, raw_ioctl(raw_device(), KSEM_IOC_FEATURES_V2, &features));
		EXPECT_EQ(BOB, features.uid);
		EXPECT_LE(0, raw_create(strcat(other, "@1x"), 1));
	}
	AS_USER(ALICE, NO_GROUP)
		EXPECT_EQ(0, raw_remove(raw_create(private, 1), 0));
	EXPECT_LE(0, raw_create(private, 1));
}

CASE(stat_says_whether_an_administrator_chose_the_owner)
{
	int sem;

	AS_USER(ALICE, NO_GROUP) {
		sem = raw_create(name, 1);
		ASSERT_EQ(0, set_owner(sem, ALICE));
		EXPECT_FALSE(stat_of(sem).kind & KSEM_KIND_SYSTEM);
	}
	sem = raw_open(name);
	ASSERT_EQ(0, set_owner(sem, ALICE));
	AS_USER(ALICE, NO_GROUP)
		ASSERT_EQ(0, set_owner(sem, ALICE));
	EXPECT_TRUE(stat_of(sem).kind & KSEM_KIND_SYSTEM);
	EXPECT_TRUE(stat_of(raw_create(other, 1)).kind & KSEM_KIND_SYSTEM);
}

CASE(whoever_may_acquire_reads_the_settings_but_not_the_holders)
{
	ASSERT_EQ(0, set_mode(raw_create(name, 7), 0622));
	AS_USER(ALICE, NO_GROUP) {
		int sem = raw_open_with(name, KSEM_OPEN_USE, NULL);

		EXPECT_EQ(7, raw_info(sem).limit);
		EXPECT_EQ(-EACCES, raw_query(sem, KSEM_IOC_WHO).count);
	}
}

TEST_HARNESS_MAIN
