// SPDX-License-Identifier: MIT
/* Being told of events. */
#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "internal.h"
#include "result.h"

#define FIRST_READ 32768

/* An event points at the module's own array. */
static_assert(sizeof(struct ksem_part) == sizeof(struct ksem_rec_part),
	      "struct ksem_part must match the ABI");

int ksem_watch(struct ksem *sem, size_t size)
{
	struct ksem_ioc_watch args = { .flags = sem ? 0 : KSEM_WATCH_ALL, .size = size };
	int fd, watch;

	if (args.size != size)
		return fail(EINVAL);

	fd = sem ? sem->fd : ksem__open_device();
	if (fd < 0)
		return -1;
	watch = ksem__above_stdio(ioctl(fd, KSEM_IOC_WATCH, &args));
	if (!sem)
		ksem__close(fd);
	return watch;
}

static void unpack_event(void *item, const void *record)
{
	const struct ksem_rec_event *rec = record;

	*(struct ksem_event *)item = (struct ksem_event){
		.event = rec->event,
		.flags = rec->flags,
		.time_ns = rec->time_ns,
		.id = rec->id,
		.duration_ns = rec->duration_ns,
		.lost = rec->lost,
		.permits = rec->permits,
		.held = rec->held,
		.waiters = rec->waiters,
		.pid = rec->pid,
		.uid = rec->uid,
		.name = text(rec, rec->name),
		.command = text(rec, rec->command),
		.note = text(rec, rec->note),
		.slots = text(rec, rec->slots),
		.parts = rec->parts ? (const void *)text(rec, rec->parts) : NULL,
		.need = rec->need,
	};
}

/* Returns the bytes in a new *@records. An event with many labels can need a second try. */
static ssize_t fetch(int watch, char **records)
{
	for (size_t room = FIRST_READ;; room *= 8) {
		ssize_t size;

		*records = malloc(room);
		if (!*records)
			return -1;
		size = read(watch, *records, room);
		if (size >= 0)
			return size;
		ksem_free(*records);
		if (errno != EMSGSIZE || room >= KSEM_WATCH_SIZE_MAX)
			return -1;
	}
}

/* Returns 0 unless @size bytes are whole records, as a descriptor of another kind may give. */
static size_t count_records(const char *records, size_t size)
{
	size_t count = 0;

	while (size >= sizeof(struct ksem_rec_event)) {
		uint32_t step = *(const uint32_t *)records;

		if (step < sizeof(struct ksem_rec_event) || step > size || step % 8)
			return 0;
		records += step;
		size -= step;
		count++;
	}
	return size ? 0 : count;
}

struct ksem_event **ksem_read_events(int watch)
{
	static const struct result_type type = { true, sizeof(struct ksem_event), unpack_event };
	char *records;
	ssize_t size;
	size_t count;

	size = fetch(watch, &records);
	if (size < 0)
		return NULL;
	count = count_records(records, size);
	if (count)
		return ksem__make_result(&type, records, size, count);
	free(records);
	errno = EINVAL;
	return NULL;
}
