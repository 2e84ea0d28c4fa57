// SPDX-License-Identifier: MIT
/* What hold() returns: a claim that knows whether it is granted. */
#include "ext.h"

#include <unistd.h>

struct grant {
	PyObject_HEAD
	PyObject *args;		/* owns the handle, the timeout and the options' strings */
	struct handle *handle;
	PyObject *timeout;
	struct claim claim;
	int plain;		/* for an asynchronous acquire(), which release() undoes */
	int request;		/* a polled one, or -1 */
	pid_t pid;		/* the process that has entered, or 0 */
	bool held;
};

static PyObject *grant_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
	struct grant *grant = (struct grant *)PyType_GenericNew(type, NULL, NULL);
	struct ksem_options *options;
	PyObject *permits;
	Py_ssize_t length;
	int distinct;

	if (!grant)
		return NULL;
	options = &grant->claim.options;
	grant->request = -1;
	grant->args = args;
	Py_INCREF(args);
	/* The strings are from _text.py, which has refused any with a NUL. */
	if (!PyArg_ParseTuple(args, "O!OOiz#z#z#pp", handle_type, &grant->handle, &permits,
			      &grant->timeout, &options->priority, &options->note, &length,
			      &options->wants, &length, &options->with, &length, &distinct,
			      &grant->plain) ||
	    !claim_parse_permits(permits, &grant->claim.permits)) {
		Py_DECREF(grant);
		return NULL;
	}
	options->flags = (options->priority ? KSEM_PRIORITY : 0) | (distinct ? KSEM_DISTINCT : 0) |
			 (options->wants || options->with ? KSEM_WANTS : 0);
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
	return true;
}

static PyObject *end_request(struct grant *grant, PyObject *unused)
{
	ksem_request_close(grant->request);
	grant->request = -1;
	Py_RETURN_NONE;
}

/* Releases nothing. */
static void leave(struct grant *grant)
{
	Py_DECREF(end_request(grant, NULL));
	grant->pid = 0;
	grant->held = false;
}

static void grant_dealloc(struct grant *grant)
{
	PyObject *type = (PyObject *)Py_TYPE(grant);
	freefunc free_object = PyType_GetSlot(Py_TYPE(grant), Py_tp_free);

	leave(grant);
	free(grant->claim.slots);
	Py_DECREF(grant->args);
	free_object(grant);
	Py_DECREF(type);
}

static PyObject *grant_enter(struct grant *grant, PyObject *unused)
{
	struct claim *claim = &grant->claim;

	if (!enter(grant))
		return NULL;
	grant->held = claim_parse_timeout(claim, grant->timeout) &&
		      (claim_take_cached(claim, grant->handle->sem) ||
		       !claim_wait(claim, grant->handle->sem));
	if (!grant->held) {
		raise_error("acquire", grant->handle->sem);
		leave(grant);
		return NULL;
	}
	Py_INCREF(grant);
	return (PyObject *)grant;
}

/* A forked child may leave the block too, but the permits are its parent's. */
static PyObject *grant_exit(struct grant *grant, PyObject *args)
{
	bool failed = grant->held && grant->pid == getpid() &&
		      (grant->plain ? plain_give_back(grant->handle, grant->claim.permits) :
				      claim_release(&grant->claim, grant->handle->sem));

	if (failed)
		raise_error("leave", grant->handle->sem);
	leave(grant);
	if (failed)
		return NULL;
	Py_RETURN_NONE;
}

static PyObject *grant_aexit(struct grant *grant, PyObject *args)
{
	return then_await_nothing(grant_exit(grant, args));
}

static PyObject *grant_begin(struct grant *grant, PyObject *unused)
{
	if (!enter(grant))
		return NULL;
	Py_RETURN_NONE;
}

/* Returns the descriptor to poll, or -1 if cached permits have made one needless. */
static PyObject *grant_request(struct grant *grant, PyObject *unused)
{
	struct claim *claim = &grant->claim;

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

static PyObject *get_permits(struct grant *grant, void *unused)
{
	return PyLong_FromLong(grant->claim.permits);
}

/* A tuple with each label, or if @counts is set with the permits on each. */
static PyObject *get_slots(struct grant *grant, void *counts)
{
	PyObject *tuple = PyTuple_New(grant->claim.nr_slots);

	for (int i = 0; tuple && i < grant->claim.nr_slots; i++) {
		const struct ksem_slot *slot = &grant->claim.slots[i];
		PyObject *item = counts ? PyLong_FromLong(slot->permits) :
					  PyUnicode_DecodeFSDefault(slot->label);

		if (!item || PyTuple_SetItem(tuple, i, item))
			Py_CLEAR(tuple);
	}
	return tuple;
}

static PyGetSetDef attributes[] = {
	{ "permits", (getter)get_permits, NULL, "How many permits it has.", NULL },
	{ "slots", (getter)get_slots, NULL, "Its labels, each once; empty without slots.", NULL },
	{ "slot_permits", (getter)get_slots, NULL, "How many permits carry each label.", "" },
	{ 0 }
};

static PyMethodDef hold_methods[] = {
	METHOD("__enter__", grant_enter, METH_NOARGS, NULL),
	METHOD("__exit__", grant_exit, METH_VARARGS, NULL),
	{ 0 }
};

static PyMethodDef async_hold_methods[] = {
	METHOD("__aexit__", grant_aexit, METH_VARARGS, NULL),
	METHOD("_begin", grant_begin, METH_NOARGS, NULL),
	METHOD("_request", grant_request, METH_NOARGS, NULL),
	METHOD("_collect", grant_collect, METH_NOARGS, NULL),
	METHOD("_end_request", end_request, METH_NOARGS, NULL),
	METHOD("_undo", grant_exit, METH_NOARGS, NULL),
	{ 0 }
};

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
