/* SPDX-License-Identifier: MIT */
#ifndef KSEM_INTERNAL_H
#define KSEM_INTERNAL_H

#include <errno.h>
#include <ksem.h>

/* Never changes after ksem_open_with(), so threads and forked children need no lock. */
struct ksem {
	int fd;
	int created;
	unsigned int flags;	/* KSEM_OPEN_* */
	char name[KSEM_NAME_SIZE];
};

static inline int fail(int error)
{
	errno = error;
	return -1;
}

static inline uint64_t to_u64(const void *pointer)
{
	return (uintptr_t)pointer;
}

/* The most labels that a grant of @permits can have. */
static inline size_t room_for(size_t permits)
{
	return permits < KSEM_SLOTS_MAX ? permits : KSEM_SLOTS_MAX;
}

#pragma GCC visibility push(hidden)

int ksem__open_device(void);
void ksem__close(int fd);
int ksem__call_unbound(unsigned long call, void *arg);
int ksem__pack_name(char packed[KSEM_NAME_SIZE], const char *name);
int ksem__pack_config(struct ksem_ioc_config *packed, const struct ksem_config *config);

/* Leaves out the deadline, whose layout only deadline.c knows. */
int ksem__pack_acquire(struct ksem_ioc_acquire *packed, const struct ksem_options *options);
int ksem__acquire(struct ksem *sem, unsigned int permits, struct ksem_ioc_acquire *how,
		  struct ksem_slot *slots, size_t room);
int ksem__acquire_many(struct ksem_claim *claims, size_t count, struct ksem_ioc_acquire *how,
		       size_t *failed);

#pragma GCC visibility pop

#endif /* KSEM_INTERNAL_H */
