/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_SCRATCH_H
#define BENCH_SCRATCH_H

#include <ksem.h>

extern char lock_path[], bare_node[], covered_node[];
extern int sysv_set;

void scratch_init(void);
void scratch_exit(void);
char *scratch_name(char name[KSEM_NAME_SIZE], const char *kind, unsigned int number);
struct ksem *scratch_semaphore(const char *kind, unsigned int number, unsigned int limit);
struct ksem *scratch_configured(const struct ksem_config *config);
/* "@first,@first+1,..", for free(). */
char *numbered_labels(unsigned int first, unsigned int count);
unsigned int count_waiters(struct ksem *sem);

#endif
