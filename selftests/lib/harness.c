// SPDX-License-Identifier: GPL-2.0-only
/*
 * Before main(), kselftest_harness.h maps a shared page for each case. Every fork copies each of
 * those mappings, which takes an emulated debug kernel longer than most cases do. With
 * --wrap=mmap they come out of one.
 */
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>

#define PAGE		4096
#define ARENA_PAGES	256

void *__real_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);

static bool registered;

/* The harness's constructors have a priority, and so run before this one. */
static void __attribute__((constructor)) end_registration(void)
{
	registered = true;
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	static unsigned int used;
	static char *arena;

	if (registered || flags != (MAP_SHARED | MAP_ANONYMOUS) || size > PAGE || used == ARENA_PAGES)
		return __real_mmap(address, size, protection, flags, fd, offset);
	arena = arena ?: __real_mmap(NULL, ARENA_PAGES * PAGE, protection, flags, fd, offset);
	return arena == MAP_FAILED ? MAP_FAILED : arena + PAGE * used++;
}
