/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of a semaphore's settings, which drives their parsing, help, checking and showing. */
#ifndef CMD_PARSE_SETTINGS_H
#define CMD_PARSE_SETTINGS_H

#include "parse/args.h"

/* A bit for --unowned, which the module takes as a flag of opening. */
#define CONFIG_UNOWNED	(1U << 31)
#define CONFIG_FIXED	(KSEM_CONFIG_RANK | KSEM_CONFIG_INITIAL | CONFIG_UNOWNED)

/* What "create" or "set" was given. */
struct sem_spec {
	const char *name;
	/* What was not given has its default, and is not in .set. */
	struct ksem_config config;
	const char *owner, *group;	/* as typed, or NULL */
	bool unowned;
	bool gpus;			/* resolve_gpus() is to fill in the slots */
	const char *vendor;		/* theirs, or NULL */
	const char *typed_slots;	/* or NULL */
	const char *after_slots;	/* the word that followed them, or NULL */
	bool literal;			/* they came from --labels */
	char *expanded;			/* config.slots, if it is not what was typed; to free() */
};

enum setting_kind {
	SETTING_NONE,		/* it cannot be read back from a semaphore */
	SETTING_TEXT,
	SETTING_COUNT,
	SETTING_INTEGER,
	SETTING_SPAN,
	SETTING_BOOLEAN,
};

struct setting {
	struct opt option;		/* its .bit is a KSEM_CONFIG_* */
	enum setting_kind kind;
	size_t offset, size;		/* in struct ksem_config */
	size_t source;			/* its offset in struct ksem_info, or in ksem_stat */
	bool in_stat;
	/* Its value as text, to free(); if NULL, that follows from .kind. */
	char *(*show)(const struct ksem_config *config);
	unsigned int needs, excludes;	/* it applies only with, or only without, that setting */
	bool for_holders;		/* an unowned semaphore cannot have it */
	bool special;			/* of the queue or of time; most semaphores do without */
	const char *column;		/* the help of its column in "list", if that is generated */
};

/* Ends in { }. The result of its options is a struct sem_spec. */
extern const struct setting settings[];

#define for_each_setting(each) \
	for (const struct setting *each = settings; each->option.name; each++)

const struct ksem_config *default_config(void);
/* What a semaphore has now. Without @info, the settings that are not in @stat have defaults. */
struct ksem_config config_of(const struct ksem_stat *stat, const struct ksem_info *info);
/* What @config would become by ksem_set() with @change. */
struct ksem_config config_after(struct ksem_config config, const struct ksem_config *change);
/* Fills in config.owner and config.group, by default with the caller's. Reports its failure. */
int resolve_owners(struct sem_spec *spec);

/* Whether @setting means anything beside the rest of @config. */
bool setting_applies(const struct setting *setting, const struct ksem_config *config);
/* As it would be typed, to free(). */
char *setting_text(const struct setting *setting, const struct ksem_config *config);
/* Do the settings in @config->set suit each other, and those of the rest that are @known? */
int check_settings(const struct ksem_config *config, unsigned int known, bool unowned,
		   struct problem *problem);
/* The bits of the settings in which a semaphore is not as @wanted, of those that can be read. */
unsigned int compare_settings(const struct ksem_stat *stat, const struct ksem_info *info,
			      const struct ksem_config *wanted);
/* The special settings that are in use, such as "order=fair", to free(). */
char *describe_options(const struct ksem_config *config);

#endif
