// SPDX-License-Identifier: MIT
/*
 * Passing a process's hold to another. The hold is released at once, and stays
 * counted through a keep descriptor. A parent that gave its permits back one by one
 * while it unwound would leave the child only those that it had not yet reached.
 */
#include "ext.h"

#include <unistd.h>

struct handover {
	PyObject_HEAD
	struct handle *handle;
	int keep_fd;		/* or -1 */
	unsigned long serial;	/* marks the grants that went with it */
	long plain_permits;	/* the rest, which acquire() took */
	PyObject *plain_labels;	/* or NULL */
};

static PyObject *handover_close(struct handover *handover, PyObject *unused)
{
	LOCK_STATE();
	if (handover->keep_fd >= 0)
		close(handover->keep_fd);
	handover->keep_fd = -1;
	Py_RETURN_NONE;
}

static void handover_dealloc(struct handover *handover)
{
	Py_DECREF(handover_close(handover, NULL));
	Py_XDECREF(handover->plain_labels);
	Py_DECREF(handover->handle);
	free_instance(handover);
}

static bool let_go(struct handover *handover)
{
	static const struct ksem_options all = { .flags = KSEM_ALL };
	static unsigned long serial;
	struct handle *handle = handover->handle;
	int permits;

	LOCK_STATE();
	handover->keep_fd = ksem_keep(handle->sem, 0);
	permits = handover->keep_fd < 0 ? -1 : ksem_release_with(handle->sem, 0, NULL, &all);
	if (permits < 0)
		return raise_error("hand over", handle->sem);
	handover->serial = ++serial;
	handover->plain_permits = permits - grants_hand_over(handle, serial);
	return plain_hand_over(handle, handover->plain_permits, &handover->plain_labels);
}

static PyObject *handover_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
	struct handover *handover;
	struct handle *handle;

	if (!PyArg_ParseTuple(args, "O!", handle_type, &handle) || !check_open(handle))
		return NULL;
	handover = (struct handover *)PyType_GenericNew(type, NULL, NULL);
	if (!handover)
		return NULL;
	Py_INCREF(handle);
	handover->handle = handle;
	if (!let_go(handover))
		Py_CLEAR(handover);
	return (PyObject *)handover;
}

static bool check_not_closed(struct handover *handover)
{
	if (handover->keep_fd < 0)
		PyErr_SetString(PyExc_ValueError, "this handover has been adopted or closed");
	return handover->keep_fd >= 0;
}

static PyObject *handover_adopt(struct handover *handover, PyObject *unused)
{
	struct handle *handle = handover->handle;

	LOCK_STATE();
	if (!check_not_closed(handover))
		return NULL;
	if (ksem_adopt(handover->keep_fd)) {
		/* A daemon has closed it, and its number may be another file's by now. */
		if (errno == EBADF || errno == ENOTTY)
			handover->keep_fd = -1;
		return raise_error("adopt", handle->sem);
	}
	grants_adopt(handover->serial);
	if (!plain_adopt(handle, handover->plain_permits, handover->plain_labels))
		return NULL;
	return handover_close(handover, NULL);
}

static PyObject *handover_fileno(struct handover *handover, PyObject *unused)
{
	LOCK_STATE();
	return check_not_closed(handover) ? PyLong_FromLong(handover->keep_fd) : NULL;
}

static PyObject *handover_enter(PyObject *handover, PyObject *unused)
{
	Py_INCREF(handover);
	return handover;
}

static PyMethodDef methods[] = {
	METHOD("adopt", handover_adopt, METH_NOARGS,
	       "adopt($self, /)\n--\n\nMake this process the holder, and close()."),
	METHOD("close", handover_close, METH_NOARGS,
	       "close($self, /)\n--\n\nClose this process's copy. A with block does so at its end."),
	METHOD("fileno", handover_fileno, METH_NOARGS,
	       "fileno($self, /)\n--\n\nGet the descriptor, which a daemon must leave open."),
	METHOD("__enter__", handover_enter, METH_NOARGS, NULL),
	METHOD("__exit__", handover_close, METH_VARARGS, NULL),
	{ 0 }
};

PyType_Spec handover_spec = {
	.name = "ksem.Handover",
	.basicsize = sizeof(struct handover),
	.flags = Py_TPFLAGS_DEFAULT,
	.slots = (PyType_Slot[]) {
		{ Py_tp_doc, "A hold on its way to a forked child. From Semaphore.hand_over().\n\n"
			     "The permits stay counted while any process has this open." },
		{ Py_tp_new, handover_new },
		{ Py_tp_dealloc, handover_dealloc },
		{ Py_tp_methods, methods },
		{ 0 }
	},
};
