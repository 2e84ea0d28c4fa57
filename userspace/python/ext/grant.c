// SPDX-License-Identifier: MIT
/* What hold() returns: a claim that knows whether it is granted. */
#include "ext.h"

#include <math.h>
#include <unistd.h>

struct grant {
	PyObject_HEAD
	PyObject *args;		/* owns the handle and the options' strings */
	struct handle *handle;
	struct claim claim;
	int plain;		/* for an asynchronous acquire(), which release() undoes */
	int request;		/* a polled one, or -1 */
	pid_t pid;		/* the process that has entered, HANDED_OVER, or 0 */
	bool held;
	struct link link;	/* in @entered */
	unsigned long handover;	/* with HANDED_OVER, which one took it */
};

#define HANDED_OVER (-1)

static struct link *entered;

/* Returns how many permits this process's blocks had of the semaphore. */
long grants_hand_over(struct handle *handle, unsigned long serial)
{
	unsigned long long id = PyLong_AsUnsignedLongLong(handle->id);
	pid_t pid = getpid();
	long permits = 0;

	for (struct link *link = entered; link; link = link->next) {
		struct grant *grant = link_owner(link, struct grant);

		if (!grant->held || grant->plain || grant->pid != pid ||
		    PyLong_AsUnsignedLongLong(grant->handle->id) != id)
			continue;
		grant->pid = HANDED_OVER;
		grant->handover = serial;
		permits += grant->claim.permits;
	}
	return permits;
}

void grants_adopt(unsigned long serial)
{
	for (struct link *link = entered; link; link = link->next) {
		struct grant *grant = link_owner(link, struct grant);

		if (grant->pid == HANDED_OVER && grant->handover == serial)
			grant->pid = getpid();
	}
}

static PyObject *grant_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
	struct grant *grant = (struct grant *)PyType_GenericNew(type, NULL, NULL);
	struct ksem_options *options;
	PyObject *permits, *timeout;
	unsigned long long need;
	Py_ssize_t length;
	int distinct;

	if (!grant)
		return NULL;
	options = &grant->claim.options;
	grant->request = -1;
	grant->args = args;
	Py_INCREF(args);
	/* The strings are from _text.py, which has refused any with a NUL. */
	if (!PyArg_ParseTuple(args, "O!OOiz#z#z#pKp", handle_type, &grant->handle, &permits,
			      &timeout, &options->priority, &options->note, &length,
			      &options->wants, &length, &options->with, &length, &distinct,
			      &need, &grant->plain) ||
	    !claim_parse_permits(permits, &grant->claim.permits) ||
	    !claim_parse_timeout(&grant->claim, timeout)) {
		Py_DECREF(grant);
		return NULL;
	}
	options->flags = (options->priority ? KSEM_PRIORITY : 0) | (distinct ? KSEM_DISTINCT : 0) |
			 (options->wants || options->with ? KSEM_WANTS : 0) | (need ? KSEM_NEED : 0);
	options->need = need;
	return (PyObject *)grant;
}

static bool enter(struct grant *grant)
{
	if (grant->pid) {
		PyErr_SetString(PyExc_RuntimeError, "this hold is in use; call hold() again");
		return false;
	}
	if (!check_open(grant->handle))
		return false;
	grant->pid = getpid();
	link_add(&entered, &grant->link);
	return true;
}

static void end_request(struct grant *grant)
{
	ksem_request_close(grant->request);
	grant->request = -1;
}

/* Releases nothing. */
static void leave(struct grant *grant)
{
	end_request(grant);
	link_remove(&grant->link);
	grant->pid = 0;
	grant->held = false;
}

static void grant_dealloc(struct grant *grant)
{
	LOCK_STATE();
	leave(grant);
	free(grant->claim.slots);
	Py_DECREF(grant->args);
	free_instance(grant);
}

/* A forked child may leave the block too, but the permits are its parent's. */
static PyObject *grant_exit(struct grant *grant, PyObject *args)
{
	bool failed;

	LOCK_STATE();
	failed = grant->held && grant->pid == getpid() &&
		 (grant->plain ? plain_give_back(grant->handle, grant->claim.permits) :
				 claim_release(&grant->claim, grant->handle->sem));
	if (failed)
		raise_error("leave", grant->handle->sem);
	leave(grant);
	if (failed)
		return NULL;
	Py_RETURN_NONE;
}

static PyObject *grant_enter(struct grant *grant, PyObject *unused)
{
	struct claim *claim = &grant->claim;

	LOCK_STATE();
	if (!enter(grant))
		return NULL;
	grant->held = claim_take_cached(claim, grant->handle->sem) ||
		      !claim_wait(claim, grant->handle->sem);
	if (!grant->held) {
		raise_error("acquire", grant->handle->sem);
		leave(grant);
		return NULL;
	}
	guard_arm(grant, grant, (PyCFunction)grant_exit);
	Py_INCREF(grant);
	return (PyObject *)grant;
}

static PyObject *grant_aexit(struct grant *grant, PyObject *args)
{
	return then_await_nothing(grant_exit(grant, args));
}

/* @manager is what an async with statement is entering, if one is. */
static PyObject *grant_begin(struct grant *grant, PyObject *manager)
{
	LOCK_STATE();
	if (!enter(grant))
		return NULL;
	guard_arm(manager, grant, (PyCFunction)grant_exit);
	Py_RETURN_NONE;
}

/* Returns the descriptor to poll, or -1 if cached permits have made one needless. */
static PyObject *grant_request(struct grant *grant, PyObject *unused)
{
	struct claim *claim = &grant->claim;

	LOCK_STATE();
	if (!grant->pid)
		return PyErr_Format(PyExc_RuntimeError, "this hold has not begun");
	grant->held = claim_take_cached(claim, grant->handle->sem);
	if (!grant->held && claim_make_room(claim))
		grant->request = ksem_request(grant->handle->sem, claim->permits, &claim->options);
	if (!grant->held && grant->request < 0)
		return raise_error("acquire", grant->handle->sem);
	return PyLong_FromLong(grant->request);
}

static PyObject *grant_collect(struct grant *grant, PyObject *unused)
{
	struct claim *claim = &grant->claim;
	int ret;

	LOCK_STATE();
	if (grant->held)
		Py_RETURN_TRUE;
	ret = ksem_collect(grant->request, claim->slots, claim->permits);
	if (ret < 0)
		return errno == EAGAIN ? PyBool_FromLong(false) :
					 raise_error("acquire", grant->handle->sem);
	claim->nr_slots = ret;
	grant->held = !grant->plain || plain_record(grant->handle, claim);
	return grant->held ? PyBool_FromLong(true) : NULL;
}

static PyObject *grant_end_request(struct grant *grant, PyObject *unused)
{
	LOCK_STATE();
	end_request(grant);
	Py_RETURN_NONE;
}

static PyObject *get_timeout(struct grant *grant, void *unused)
{
	return PyFloat_FromDouble(grant->claim.has_timeout ? grant->claim.timeout : INFINITY);
}

static PyObject *get_permits(struct grant *grant, void *unused)
{
	return PyLong_FromLong(grant->claim.permits);
}

/* A tuple with each slot's label, or if @counts is set with the permits on each. */
static PyObject *get_slots(struct grant *grant, void *counts)
{
	PyObject *tuple;

	LOCK_STATE();
	tuple = PyTuple_New(grant->claim.nr_slots);
	for (int i = 0; tuple && i < grant->claim.nr_slots; i++) {
		const struct ksem_slot *slot = &grant->claim.slots[i];
		PyObject *item = counts ? PyLong_FromLong(slot->permits) :
					  PyUnicode_DecodeFSDefault(slot->label);

		if (!item || PyTuple_SetItem(tuple, i, item))
			Py_CLEAR(tuple);
	}
	return tuple;
}

static bool is_granted(const struct claim *claim, const char *label)
{
	for (int i = 0; i < claim->nr_slots; i++)
		if (!strcmp(claim->slots[i].label, label))
			return true;
	return false;
}

/* What it may use of every one of its slots: the amount, or if @as_fraction is set the fraction. */
static PyObject *get_share(struct grant *grant, void *as_fraction)
{
	struct ksem_slot_info **slots = ksem_list_slots(grant->handle->sem);
	uint64_t least = UINT64_MAX, most = 0, need = grant->claim.options.need;

	if (!slots)
		return raise_error("query", grant->handle->sem);
	LOCK_STATE();
	for (struct ksem_slot_info **slot = slots; *slot; slot++) {
		if (!is_granted(&grant->claim, (*slot)->label))
			continue;
		least = (*slot)->size < least ? (*slot)->size : least;
		most = (*slot)->size > most ? (*slot)->size : most;
	}
	ksem_free(slots);
	if (!most)
		Py_RETURN_NONE;
	if (as_fraction)
		return PyFloat_FromDouble(need && need < most ? (double)need / most : 1);
	return PyLong_FromUnsignedLongLong(need ?: least);
}

static PyGetSetDef attributes[] = {
	{ "permits", (getter)get_permits, NULL, "How many permits it has.", NULL },
	{ "slots", (getter)get_slots, NULL, "The label of each of its slots, if any.", NULL },
	{ "slot_permits", (getter)get_slots, NULL, "How many permits are on each slot.", "" },
	{ "amount", (getter)get_share, NULL, "How much it has of each slot; None without sizes.", NULL },
	{ "fraction", (getter)get_share, NULL, "That as a fraction of the largest of them.", "" },
	{ "_timeout", (getter)get_timeout, NULL, NULL, NULL },
	{ 0 }
};

static PyMethodDef hold_methods[] = {
	METHOD("__enter__", grant_enter, METH_NOARGS, NULL),
	{ 0 }
};

static PyMethodDef async_hold_methods[] = {
	METHOD("_begin", grant_begin, METH_O, NULL),
	METHOD("_request", grant_request, METH_NOARGS, NULL),
	METHOD("_collect", grant_collect, METH_NOARGS, NULL),
	METHOD("_end_request", grant_end_request, METH_NOARGS, NULL),
	METHOD("_undo", grant_exit, METH_NOARGS, NULL),
	{ 0 }
};

PyMethodDef hold_exit = METHOD("__exit__", grant_exit, METH_VARARGS, NULL);
PyMethodDef async_hold_exit = METHOD("__aexit__", grant_aexit, METH_VARARGS, NULL);

PyType_Spec grant_spec = {
	.name = "ksem.Grant",
	.basicsize = sizeof(struct grant),
	.flags = TYPE_FLAGS,
	.slots = (PyType_Slot[]) {
		{ Py_tp_doc, "The permits of one hold() block." },
		{ Py_tp_new, grant_new },
		{ Py_tp_dealloc, grant_dealloc },
		{ Py_tp_getset, attributes },
		{ 0 }
	},
};

PyType_Spec hold_spec = {
	.name = "ksem._ksem.Hold",
	.flags = TYPE_FLAGS,
	.slots = (PyType_Slot[]) { { Py_tp_methods, hold_methods }, { 0 } },
};

PyType_Spec async_hold_spec = {
	.name = "ksem._ksem.PolledHold",
	.flags = TYPE_FLAGS,
	.slots = (PyType_Slot[]) { { Py_tp_methods, async_hold_methods }, { 0 } },
};
