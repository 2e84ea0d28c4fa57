// SPDX-License-Identifier: GPL-2.0-only
/* What the benchmark makes on the machine, and its removal. */
#include <sys/sem.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "measure.h"
#include "scratch.h"

#define LOCK_TEMPLATE "/tmp/ksem-bench.XXXXXX"

char lock_path[sizeof(LOCK_TEMPLATE)];
char bare_node[64], covered_node[64];
int sysv_set;

static char prefix[32];

/* A copy of /dev/zero, so that no gate covers the one that other programs use. */
static void make_node(char path[64], const char *name)
{
	snprintf(path, 64, "/dev/%s%s", prefix, name);
	MUST(mknod(path, S_IFCHR | 0600, makedev(1, 5)));
}

void scratch_init(void)
{
	snprintf(prefix, sizeof(prefix), "ksem-bench.%d.", getpid());
	strcpy(lock_path, LOCK_TEMPLATE);
	close(MUST(mkstemp(lock_path)));
	sysv_set = MUST(semget(IPC_PRIVATE, 1, 0600));
	make_node(bare_node, "a");
	make_node(covered_node, "b");
}

/* Of one length, so that neither hashing nor listing costs more for a higher number. */
char *scratch_name(char name[KSEM_NAME_SIZE], const char *kind, unsigned int number)
{
	snprintf(name, KSEM_NAME_SIZE, "%s%.16s%05u", prefix, kind, number);
	return name;
}

static struct ksem *create(const char *kind, unsigned int number, const struct ksem_config *config)
{
	char name[KSEM_NAME_SIZE];
	struct ksem *sem;

	sem = ksem_open_with(scratch_name(name, kind, number),
			     KSEM_OPEN_USE | KSEM_OPEN_CREATE | KSEM_OPEN_EXCL, config);
	if (!sem)
		err(1, "cannot make %s", name);
	return sem;
}

struct ksem *scratch_semaphore(const char *kind, unsigned int number, unsigned int limit)
{
	struct ksem_config config = { .set = KSEM_CONFIG_LIMIT, .limit = limit };

	return create(kind, number, &config);
}

struct ksem *scratch_configured(const struct ksem_config *config)
{
	static unsigned int made;

	return create("sem", made++, config);
}

char *numbered_labels(unsigned int first, unsigned int count)
{
	char *labels;
	size_t size;
	FILE *text = open_memstream(&labels, &size);

	if (!text)
		err(1, "open_memstream");
	for (unsigned int i = 0; i < count; i++)
		fprintf(text, "%s%04u", i ? "," : "", first + i);
	MUST(fclose(text));
	return labels;
}

unsigned int count_waiters(struct ksem *sem)
{
	struct ksem_info *info = ksem_get_info(sem);
	unsigned int waiters;

	if (!info)
		err(1, "ksem_get_info");
	waiters = info->waiters;
	ksem_free(info);
	return waiters;
}

static bool is_ours(const char *name)
{
	return !strncmp(name, prefix, strlen(prefix));
}

static void remove_semaphore(const char *name)
{
	struct ksem *sem = ksem_open_with(name, 0, NULL);

	if (!sem || ksem_remove(sem, KSEM_REMOVE_FORCE))
		err(1, "cannot remove %s", name);
	ksem_close(sem);
}

static void remove_gates_and_semaphores(void)
{
	struct ksem_gate **gates = ksem_gate_list();
	struct ksem_info **infos = ksem_list();

	if (!gates || !infos)
		err(1, "cannot list what to remove");
	for (struct ksem_gate **gate = gates; *gate; gate++) {
		if (is_ours((*gate)->name))
			MUST(ksem_gate_remove((*gate)->name));
	}
	for (struct ksem_info **info = infos; *info; info++) {
		if (is_ours((*info)->name))
			remove_semaphore((*info)->name);
	}
	ksem_free(gates);
	ksem_free(infos);
}

void scratch_exit(void)
{
	remove_gates_and_semaphores();
	MUST(semctl(sysv_set, 0, IPC_RMID));
	MUST(unlink(lock_path));
	MUST(unlink(bare_node));
	MUST(unlink(covered_node));
}
