/* SPDX-License-Identifier: GPL-2.0-only */
/* Included before the library's sources, to lead its calls and its words' atomics here. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <linux/ksem.h>

#include "state.h"
#include "system.h"

void *library_words(void);

/* The module's queries are not compiled in, and the library asks only for its age. */
static inline int library_ioctl(int fd, unsigned long call, unsigned long arg)
{
	if (call != KSEM_IOC_FEATURES_V2)
		return sys_ioctl(fd, call, arg);
	((struct ksem_ioc_features_v2 *)arg)->base.features = KSEM_FEATURE_ADOPT;
	return 0;
}

/* The shim's descriptors start at 0, and none is a standard stream. */
#undef STDERR_FILENO
#define STDERR_FILENO (-1)

#define open(path, flags) sys_open()
#define close sys_close
#define ioctl(fd, call, arg) library_ioctl(fd, call, (unsigned long)(arg))
#define getpid sys_getpid
#define malloc(size) state_alloc(this_task, size)
#define mmap(...) library_words()
#define madvise(...) 0

/* The library's other atomics only say when to ask for a word. */
#define STEP_ON_WORD(word, what) _Generic(word,					\
	atomic_ullong * : sys_pause(PAUSE_STEP, AT(what)), default : (void)0)

#undef atomic_load_explicit
#undef atomic_compare_exchange_weak_explicit
#define atomic_load_explicit(word, order) (STEP_ON_WORD(word, "read word"), *(word))
#define atomic_compare_exchange_weak_explicit(word, old, value, ...)		\
	(STEP_ON_WORD(word, "compare and swap word"), atomic_compare_exchange_strong(word, old, value))
