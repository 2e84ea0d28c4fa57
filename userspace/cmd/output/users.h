/* SPDX-License-Identifier: GPL-2.0-only */
/* Names of users and groups. */
#ifndef CMD_OUTPUT_USERS_H
#define CMD_OUTPUT_USERS_H

#include <ksem.h>

/* The name, or else the number. It lasts until the next call. */
const char *user_name(uid_t uid);
const char *group_name(gid_t gid);
/* @text is a name or a number. Reports its failure under @subject. */
int resolve_user(const char *subject, const char *text, uid_t *uid);
int resolve_group(const char *subject, const char *text, gid_t *gid);
/* @entries ends in NULL. */
void sort_by_user(struct ksem_entry **entries);

#endif
