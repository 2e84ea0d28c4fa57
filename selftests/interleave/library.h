/* SPDX-License-Identifier: GPL-2.0-only */
/* Included before the library's sources, to lead its calls and its words' atomics here. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "state.h"
#include "system.h"

void *library_words(void);

#define open(path, flags) sys_open()
#define close sys_close
#define ioctl(fd, call, arg) sys_ioctl(fd, call, (unsigned long)(arg))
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
