// SPDX-License-Identifier: MIT
/* The library's records as tuples, which _records.py turns into classes. */
#include "ext.h"

#define U64(value) ((unsigned long long)(value))

/* The second part has a value for each row of the table in _settings.py. */
static PyObject *pack_info(const void *record)
{
	const struct ksem_info *info = record;
	const struct ksem_stat *stat = info->stat;

	return Py_BuildValue("(sKI)(IyIIIIIiOIIiKK(IK)IIyIy)(IIII)(KKKKKK)", info->name,
			     U64(stat->id), stat->kind,
			     info->limit, info->slots, info->per_slot, info->max_waiters, stat->mode,
			     stat->owner, stat->group, !(stat->kind & KSEM_KIND_TEMPORARY), Py_None,
			     info->order, info->per_user, stat->rank, U64(info->max_hold_ns),
			     U64(info->grace_ns), info->rate, U64(info->rate_period_ns), info->burst,
			     info->inherit, info->sizes, info->rotate, info->data,
			     info->held, info->free, info->holders, info->waiters,
			     U64(info->grants), U64(info->timeouts), U64(info->refusals),
			     U64(info->expiries), U64(info->wait_total_ns), U64(info->wait_max_ns));
}

static PyObject *pack_entry(const void *record)
{
	const struct ksem_entry *entry = record;

	return Py_BuildValue("KKIIiIyyyyyyiKiyK", U64(entry->id), U64(entry->age_ns), entry->flags,
			     entry->permits, entry->pid, entry->uid, entry->command, entry->note,
			     entry->slots, entry->slot_permits, entry->wants, entry->with,
			     entry->priority, U64(entry->expires_ns), entry->supervisor,
			     entry->slot_needs, U64(entry->need));
}

static PyObject *pack_slot(const void *record)
{
	const struct ksem_slot_info *slot = record;

	return Py_BuildValue("yyIIIKKK", slot->label, slot->note, slot->flags, slot->permits,
			     slot->uid, U64(slot->since_ns), U64(slot->size), U64(slot->used));
}

static PyObject *pack_event(const void *record)
{
	const struct ksem_event *event = record;
	Py_ssize_t parts = !!event->parts;

	for (const char *byte = event->slots; parts && *byte; byte++)
		parts += *byte == ',';
	return Py_BuildValue("IIKKKKIIIiIsyyyKy#", event->event, event->flags, U64(event->time_ns),
			     U64(event->id), U64(event->duration_ns), U64(event->lost),
			     event->permits, event->held, event->waiters, event->pid, event->uid,
			     event->name, event->command, event->note, event->slots, U64(event->need),
			     event->parts ? (const char *)event->parts : "",
			     parts * (Py_ssize_t)sizeof(*event->parts));
}

/* Frees @result, an array that ends in NULL. */
static PyObject *pack_all(void *result, PyObject *(*pack)(const void *), struct ksem *sem)
{
	PyObject *list = result ? PyList_New(0) : raise_error("query", sem);

	for (void **record = result; list && *record; record++) {
		PyObject *item = pack(*record);

		if (!item || PyList_Append(list, item))
			Py_CLEAR(list);
		Py_XDECREF(item);
	}
	ksem_free(result);
	return list;
}

PyObject *query_info(struct handle *handle, PyObject *unused)
{
	struct ksem_info *info;
	PyObject *tuple;

	if (!check_open(handle))
		return NULL;
	info = ksem_get_info(handle->sem);
	tuple = info ? pack_info(info) : raise_error("query", handle->sem);
	ksem_free(info);
	return tuple;
}

PyObject *query_slots(struct handle *handle, PyObject *unused)
{
	if (!check_open(handle))
		return NULL;
	return pack_all(ksem_list_slots(handle->sem), pack_slot, handle->sem);
}

PyObject *query_who(struct handle *handle, PyObject *unused)
{
	return check_open(handle) ? pack_all(ksem_who(handle->sem), pack_entry, handle->sem) : NULL;
}

PyObject *query_features(PyObject *module, PyObject *unused)
{
	struct ksem_features *features = ksem_get_features();
	PyObject *tuple;

	if (!features)
		return raise_error("query", NULL);
	tuple = Py_BuildValue("KI", U64(features->features), features->uid);
	ksem_free(features);
	return tuple;
}

PyObject *query_list(PyObject *module, PyObject *unused)
{
	return pack_all(ksem_list(), pack_info, NULL);
}

PyObject *query_watch(PyObject *module, PyObject *args)
{
	struct handle *handle = NULL;
	struct ksem *sem;
	Py_ssize_t size;
	int fd;

	if (!PyArg_ParseTuple(args, "n|O!", &size, handle_type, &handle) ||
	    (handle && !check_open(handle)))
		return NULL;
	sem = handle ? handle->sem : NULL;
	fd = ksem_watch(sem, size);
	return fd < 0 ? raise_error("watch", sem) : PyLong_FromLong(fd);
}

PyObject *query_events(PyObject *module, PyObject *args)
{
	struct ksem_event **events;
	int fd;

	if (!PyArg_ParseTuple(args, "i", &fd))
		return NULL;
	events = ksem_read_events(fd);
	return !events && errno == EAGAIN ? PyList_New(0) : pack_all(events, pack_event, NULL);
}
