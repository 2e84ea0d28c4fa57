// SPDX-License-Identifier: GPL-2.0-only
/* What the benchmark makes on the machine, and its removal. */
#include <sys/sem.h>

#include "bench.h"

char lock_path[] = "/tmp/ksem-bench.XXXXXX";
int sysv_set;

static char prefix[32];

void scratch_init(void)
{
	snprintf(prefix, sizeof(prefix), "ksem-bench.%d.", getpid());
	close(MUST(mkstemp(lock_path)));
	sysv_set = MUST(semget(IPC_PRIVATE, 1, 0600));
}

void scratch_exit(void)
{
	MUST(semctl(sysv_set, 0, IPC_RMID));
	MUST(unlink(lock_path));
}

/* Of one length, so that neither hashing nor listing costs more for a higher number. */
char *scratch_name(char name[KSEM_NAME_SIZE], const char *kind, unsigned int number)
{
	snprintf(name, KSEM_NAME_SIZE, "%s%.16s%05u", prefix, kind, number);
	return name;
}

struct ksem *scratch_semaphore(const char *kind, unsigned int number, unsigned int limit)
{
	struct ksem_config config = { .set = KSEM_CONFIG_LIMIT, .limit = limit };
	char name[KSEM_NAME_SIZE];
	struct ksem *sem;

	sem = ksem_open_with(scratch_name(name, kind, number),
			     KSEM_OPEN_USE | KSEM_OPEN_CREATE | KSEM_OPEN_EXCL, &config);
	if (!sem)
		err(1, "cannot create %s", name);
	return sem;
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

void scratch_sweep(void)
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
