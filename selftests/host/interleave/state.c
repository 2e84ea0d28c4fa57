// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "explore.h"
#include "state.h"

#define ARENA_SIZE 32768
#define SAVED_MAX (256 << 20)
#define REGIONS (1 + 2 * TASKS_MAX)
#define POISON 0x6b
#define LEFT_MASK 7

struct region {
	char *start;
	size_t size;
};

struct block {
	size_t size, freed;
};

extern char __data_start[], _end[];

/* Each task allocates from its own arena, so that addresses do not depend on the schedule. */
static char *arenas, *stacks;
static size_t arena_used[TASKS_MAX];
char *stack_bottom[TASKS_MAX];

static __thread char *saved_bytes;
static __thread size_t saved_size;
/* Hashes, each with the most preemptions that were left there in its lowest bits. */
static __thread uint64_t *seen;
static __thread size_t seen_count, seen_room;

static void *zeros(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		err(2, "calloc");
	return memory;
}

void state_init(void)
{
	arenas = zeros(TASKS_MAX * ARENA_SIZE);
	stacks = zeros(TASKS_MAX * STACK_SIZE);
	saved_bytes = zeros(SAVED_MAX);
}

char *state_stack(int task)
{
	return stacks + task * STACK_SIZE;
}

bool state_is_static(const volatile void *address)
{
	return (char *)address >= __data_start && (char *)address < _end;
}

/* Nothing is used twice, so a read after freeing finds the poison and a write spoils it. */
void *state_alloc(int task, size_t size)
{
	struct block *block = (void *)(arenas + task * ARENA_SIZE + arena_used[task]);

	size = (size + 15) & -16;
	arena_used[task] += sizeof(*block) + size;
	CHECK(arena_used[task] <= ARENA_SIZE, "out of memory");
	*block = (struct block){ .size = size };
	return memset(block + 1, 0, size);
}

void state_free(const void *memory)
{
	struct block *block = (struct block *)memory - 1;

	if (!memory)
		return;
	CHECK(!block->freed++, "memory is freed twice");
	memset(block + 1, POISON, block->size);
}

void state_check_all_freed(void)
{
	for (int task = 0; task < TASKS_MAX; task++) {
		char *next = arenas + task * ARENA_SIZE, *end = next + arena_used[task];

		while (next < end) {
			struct block *block = (void *)next;
			char *bytes = (char *)(block + 1);

			CHECK(block->freed, "%zu bytes have leaked", block->size);
			CHECK(!block->size ||
			      (*bytes == POISON && !memcmp(bytes, bytes + 1, block->size - 1)),
			      "freed memory has been written to");
			next = bytes + block->size;
		}
	}
}

/* The first region says how long the others are. All are multiples of 8 bytes. */
static struct region region(int number)
{
	int task = (number - 1) / 2;

	if (!number)
		return (struct region){ __data_start, _end - __data_start };
	if (number % 2)
		return (struct region){ arenas + task * ARENA_SIZE, arena_used[task] };
	if (!stack_bottom[task])
		return (struct region){ stacks, 0 };
	return (struct region){ stack_bottom[task], state_stack(task + 1) - stack_bottom[task] };
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

/* In four chains, which a processor can work on at once. */
static uint64_t hash_state(void)
{
	uint64_t a = 1, b = 2, c = 3, d = 4;

	for (int number = 0; number < REGIONS; number++) {
		struct region part = region(number);
		const uint64_t *word = (void *)part.start, *end = word + part.size / 8;

		for (; word + 4 <= end; word += 4) {
			a = mix(a, word[0]);
			b = mix(b, word[1]);
			c = mix(c, word[2]);
			d = mix(d, word[3]);
		}
		while (word < end)
			a = mix(a, *word++);
	}
	return mix(mix(mix(mix(0, a), b), c), d);
}

static uint64_t *find(uint64_t hash)
{
	size_t i = hash >> 8;

	while (seen[i % seen_room] && (seen[i % seen_room] ^ hash) > LEFT_MASK)
		i++;
	return &seen[i % seen_room];
}

static void grow_seen(void)
{
	uint64_t *old = seen;
	size_t old_room = seen_room;

	seen_room = 2 * old_room ?: 4096;
	seen = zeros(seen_room * sizeof(*seen));
	for (size_t i = 0; i < old_room; i++) {
		if (old[i])
			*find(old[i]) = old[i];
	}
	free(old);
}

/* False if this state has been visited with at least as many preemptions left. */
bool state_visit(unsigned int preemptions_left)
{
	uint64_t entry = (hash_state() & ~LEFT_MASK) | preemptions_left, *place;

	if (2 * seen_count >= seen_room)
		grow_seen();
	place = find(entry);
	if (*place >= entry)
		return false;
	seen_count += !*place;
	*place = entry;
	return true;
}

size_t state_visited(void)
{
	return seen_count;
}

size_t state_save(void)
{
	size_t saved = saved_size;

	for (int number = 0; number < REGIONS; number++) {
		struct region part = region(number);

		CHECK(saved_size + part.size <= SAVED_MAX, "too many states are saved");
		memcpy(saved_bytes + saved_size, part.start, part.size);
		saved_size += part.size;
	}
	return saved;
}

void state_restore(size_t saved)
{
	for (int number = 0; number < REGIONS; number++) {
		struct region part = region(number);

		memcpy(part.start, saved_bytes + saved, part.size);
		saved += part.size;
		/* The compiler cannot tell that this has changed what region() reads. */
		__asm__ volatile("" : : : "memory");
	}
}

void state_drop(size_t saved)
{
	saved_size = saved;
}
