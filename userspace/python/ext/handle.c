// SPDX-License-Identifier: MIT
/* Opening, changing and removing a semaphore. */
#include "ext.h"

bool check_open(struct handle *handle)
{
	if (!handle->id)
		PyErr_SetString(PyExc_ValueError, "this object has not been opened");
	return handle->id;
}

static void handle_dealloc(struct handle *handle)
{
	ksem_close(handle->sem);
	Py_XDECREF(handle->id);
	free_instance(handle);
}

/* From _settings.py, which has checked it: the flags, then a value for each row of its table. */
static int parse_config(PyObject *tuple, struct ksem_config *config)
{
	unsigned long long max_hold, grace, period;
	int permanent;

	if (!PyArg_ParseTuple(tuple, "IIyIIIIIpIIIiKK(IK)IIyIy", &config->set, &config->limit,
			      &config->slots, &config->per_slot, &config->max_waiters,
			      &config->mode, &config->owner, &config->group, &permanent,
			      &config->initial, &config->order, &config->per_user, &config->rank,
			      &max_hold, &grace, &config->rate, &period, &config->burst,
			      &config->inherit, &config->sizes, &config->rotate, &config->data))
		return 0;
	config->max_hold_ns = max_hold;
	config->grace_ns = grace;
	config->rate_period_ns = period;
	return 1;
}

static int handle_init(struct handle *handle, PyObject *args, PyObject *keywords)
{
	struct ksem_config config = { 0 };
	struct ksem_stat stat;
	unsigned int flags;
	const char *name;

	LOCK_STATE();
	if (!PyArg_ParseTuple(args, "sI|O&", &name, &flags, parse_config, &config))
		return -1;
	if (handle->sem) {
		PyErr_SetString(PyExc_RuntimeError, "this object has been opened before");
		return -1;
	}
	handle->sem = ksem_open_with(name, flags, flags & KSEM_OPEN_CREATE ? &config : NULL);
	if (!handle->sem || ksem__stat(handle->sem, &stat)) {
		PyErr_SetFromErrno(PyExc_OSError);
		return -1;
	}
	handle->id = PyLong_FromUnsignedLongLong(stat.id);
	return handle->id ? 0 : -1;
}

static PyObject *none_or_error(int ret, const char *action, struct handle *handle)
{
	if (ret)
		return raise_error(action, handle->sem);
	Py_RETURN_NONE;
}

static PyObject *handle_set(struct handle *handle, PyObject *tuple)
{
	struct ksem_config config;

	if (!parse_config(tuple, &config) || !check_open(handle))
		return NULL;
	return none_or_error(ksem_set(handle->sem, &config), "set", handle);
}

static PyObject *handle_remove(struct handle *handle, PyObject *args)
{
	int force;

	if (!PyArg_ParseTuple(args, "p", &force) || !check_open(handle))
		return NULL;
	return none_or_error(ksem_remove(handle->sem, force ? KSEM_REMOVE_FORCE : 0), "remove",
			     handle);
}

static PyObject *handle_drain(struct handle *handle, PyObject *args)
{
	const char *label, *note;
	Py_ssize_t length;

	if (!PyArg_ParseTuple(args, "z#z#", &label, &length, &note, &length) || !check_open(handle))
		return NULL;
	return none_or_error(ksem_drain(handle->sem, label, note), "drain", handle);
}

static PyObject *handle_resume(struct handle *handle, PyObject *args)
{
	const char *label;
	Py_ssize_t length;

	if (!PyArg_ParseTuple(args, "z#", &label, &length) || !check_open(handle))
		return NULL;
	return none_or_error(ksem_resume(handle->sem, label), "drain", handle);
}

static PyObject *handle_revoke(struct handle *handle, PyObject *args)
{
	long long id;

	if (!PyArg_ParseTuple(args, "L", &id) || !check_open(handle))
		return NULL;
	return none_or_error(ksem_revoke(handle->sem, id), "revoke", handle);
}

static PyObject *handle_set_priority(struct handle *handle, PyObject *args)
{
	long long id;
	int priority;

	if (!PyArg_ParseTuple(args, "Li", &id, &priority) || !check_open(handle))
		return NULL;
	return none_or_error(ksem_set_priority(handle->sem, id, priority), "prioritize", handle);
}

static PyObject *handle_created(struct handle *handle, PyObject *unused)
{
	return check_open(handle) ? PyBool_FromLong(ksem_created(handle->sem)) : NULL;
}

static PyObject *handle_fileno(struct handle *handle, PyObject *unused)
{
	return check_open(handle) ? PyLong_FromLong(handle->sem->fd) : NULL;
}

static PyMethodDef methods[] = {
	METHOD("release", plain_release, METH_FASTCALL | METH_KEYWORDS,
	       "release($self, /, n=1)\n--\n\nGive back n permits that acquire() took."),
	METHOD("fileno", handle_fileno, METH_NOARGS,
	       "fileno($self, /)\n--\n\nGet the descriptor, which a daemon must leave open."),
	METHOD("_created", handle_created, METH_NOARGS, NULL),
	METHOD("_set", handle_set, METH_O, NULL),
	METHOD("_remove", handle_remove, METH_VARARGS, NULL),
	METHOD("_drain", handle_drain, METH_VARARGS, NULL),
	METHOD("_resume", handle_resume, METH_VARARGS, NULL),
	METHOD("_revoke", handle_revoke, METH_VARARGS, NULL),
	METHOD("_set_priority", handle_set_priority, METH_VARARGS, NULL),
	METHOD("_info", query_info, METH_NOARGS, NULL),
	METHOD("_slots", query_slots, METH_NOARGS, NULL),
	METHOD("_who", query_who, METH_NOARGS, NULL),
	{ 0 }
};

PyType_Spec handle_spec = {
	.name = "ksem._ksem.Handle",
	.basicsize = sizeof(struct handle),
	.flags = TYPE_FLAGS,
	.slots = (PyType_Slot[]) {
		{ Py_tp_new, PyType_GenericNew },
		{ Py_tp_init, handle_init },
		{ Py_tp_dealloc, handle_dealloc },
		{ Py_tp_methods, methods },
		{ 0 }
	},
};
