// SPDX-License-Identifier: MIT
#include "ext.h"

#ifdef Py_GIL_DISABLED
PyObject *state_lock;
#endif
PyObject *handle_type;
static PyObject *nothing_type;

/* The last step of a tp_dealloc. */
void free_instance(void *object)
{
	PyTypeObject *type = Py_TYPE((PyObject *)object);
	freefunc free_object = PyType_GetSlot(type, Py_tp_free);

	free_object(object);
	Py_DECREF(type);
}

/* Raises errno in the words of _errors.py, unless a signal handler has raised something. */
PyObject *raise_error(const char *action, struct ksem *sem)
{
	int error = errno;
	PyObject *errors;

	if (PyErr_Occurred())
		return NULL;
	errors = PyImport_ImportModule("ksem._errors");
	if (!errors)
		return NULL;
	Py_XDECREF(PyObject_CallMethod(errors, "fail", "siz", action, error,
				       sem ? ksem_name(sem) : NULL));
	Py_DECREF(errors);
	return NULL;
}

/* For an __aexit__() that has done its work by the time it is awaited. */
PyObject *then_await_nothing(PyObject *result)
{
	if (!result)
		return NULL;
	Py_DECREF(result);
	return PyObject_CallNoArgs(nothing_type);
}

static PyObject *stop_at_once(PyObject *self)
{
	return NULL;
}

static PyType_Spec nothing_spec = {
	.name = "ksem._ksem.Nothing",
	.flags = Py_TPFLAGS_DEFAULT,
	.slots = (PyType_Slot[]) {
		{ Py_am_await, PyObject_SelfIter },
		{ Py_tp_iternext, stop_at_once },
		{ 0 }
	},
};

static PyObject *add_type(PyObject *module, PyType_Spec *spec, PyObject *base)
{
	PyObject *bases = base ? PyTuple_Pack(1, base) : NULL;
	PyObject *type = PyErr_Occurred() ? NULL : PyType_FromSpecWithBases(spec, bases);

	Py_XDECREF(bases);
	if (type && PyObject_SetAttrString(module, strrchr(spec->name, '.') + 1, type))
		Py_CLEAR(type);
	return type;
}

/* Returns 0 for what is no size. */
static PyObject *parse_size(PyObject *module, PyObject *args)
{
	const char *text;
	uint64_t size;

	if (!PyArg_ParseTuple(args, "s", &text))
		return NULL;
	return PyLong_FromUnsignedLongLong(ksem_parse_size(text, &size) ? 0 : size);
}

static struct PyModuleDef definition = {
	PyModuleDef_HEAD_INIT,
	.m_name = "ksem._ksem",
	.m_size = -1,
	.m_methods = (PyMethodDef[]) {
		METHOD("features", query_features, METH_NOARGS, NULL),
		METHOD("parse_size", parse_size, METH_VARARGS, NULL),
		METHOD("semaphores", query_list, METH_NOARGS, NULL),
		METHOD("watch", query_watch, METH_VARARGS, NULL),
		METHOD("read_events", query_events, METH_VARARGS, NULL),
		{ 0 }
	},
};

__attribute__((visibility("default"))) PyObject *PyInit__ksem(void)
{
	PyObject *module = PyModule_Create(&definition), *grant_type, *exit_type;

	if (!module)
		return NULL;
#ifdef Py_GIL_DISABLED
	PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
	state_lock = PyList_New(0);
#endif
	plain_labels = PyDict_New();
	plain_handed = PyDict_New();
	/* After a failure, add_type() and guard_add_exit() do nothing. */
	nothing_type = add_type(module, &nothing_spec, NULL);
	handle_type = add_type(module, &handle_spec, NULL);
	grant_type = add_type(module, &grant_spec, NULL);
	guard_type = add_type(module, &guard_spec, NULL);
	exit_type = add_type(module, &exit_spec, NULL);
	add_type(module, &handover_spec, NULL);
	guard_add_exit(exit_type, add_type(module, &blocking_spec, handle_type), &blocking_exit);
	guard_add_exit(exit_type, add_type(module, &polled_spec, handle_type), &polled_exit);
	guard_add_exit(exit_type, add_type(module, &hold_spec, grant_type), &hold_exit);
	guard_add_exit(exit_type, add_type(module, &async_hold_spec, grant_type), &async_hold_exit);
	if (PyErr_Occurred() || PyObject_SetAttrString(module, "plain_labels", plain_labels) ||
	    PyModule_AddStringConstant(module, "version", ksem_version()))
		Py_CLEAR(module);
	return module;
}
