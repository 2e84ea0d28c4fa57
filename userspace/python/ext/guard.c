// SPDX-License-Identifier: MIT
/*
 * Giving permits back when the interpreter skips __exit__().
 *
 * Python 3.9 and 3.14 can raise KeyboardInterrupt after __enter__() has returned
 * and before the block is protected, or after the block and before __exit__() is
 * called. But a with statement gets the bound __exit__ before it enters, and has
 * it on its stack until it calls it or an exception unwinds that stack. So ours is
 * a guard: entering arms it, and it undoes that if an exception drops it uncalled.
 */
#include "ext.h"

#include <pthread.h>

/* What a class has as __exit__ or __aexit__. */
struct exit_method {
	PyObject_HEAD
	PyTypeObject *class;
	PyObject *unbound;
	PyCFunction function;
};

struct guard {
	PyObject_HEAD
	struct link link;	/* in @unarmed */
	pthread_t thread;
	PyObject *manager;
	PyCFunction exit;
	PyObject *entered;	/* while it is armed, the argument of @undo */
	PyCFunction undo;
};

PyObject *guard_type;

/* Newest first, since a signal handler may run a with statement while another one waits. */
static struct link *unarmed;

/* For the with statement, if any, that is entering @manager in this thread. */
void guard_arm(void *manager, void *entered, PyCFunction undo)
{
	for (struct link *link = unarmed; link; link = link->next) {
		struct guard *guard = link_owner(link, struct guard);

		if (guard->manager != manager || !pthread_equal(guard->thread, pthread_self()))
			continue;
		link_remove(link);
		Py_INCREF((PyObject *)entered);
		guard->entered = entered;
		guard->undo = undo;
		return;
	}
}

static PyObject *disarm(struct guard *guard)
{
	PyObject *entered;

	LOCK_STATE();
	link_remove(&guard->link);
	entered = guard->entered;
	guard->entered = NULL;
	return entered;
}

static PyObject *guard_call(struct guard *guard, PyObject *args, PyObject *keywords)
{
	Py_XDECREF(disarm(guard));
	return guard->exit(guard->manager, args);
}

static void guard_dealloc(struct guard *guard)
{
	PyObject *entered = disarm(guard), *type, *value, *traceback;

	if (entered && PyErr_Occurred()) {
		PyErr_Fetch(&type, &value, &traceback);
		Py_XDECREF(guard->undo(entered, NULL));
		PyErr_Restore(type, value, traceback);
	}
	Py_XDECREF(entered);
	Py_DECREF(guard->manager);
	PyObject_Free(guard);
	Py_DECREF(guard_type);
}

static PyObject *exit_bind(struct exit_method *method, PyObject *manager, PyObject *class)
{
	struct guard *guard;

	if (!manager) {
		Py_INCREF(method->unbound);
		return method->unbound;
	}
	if (!PyObject_TypeCheck(manager, method->class))
		return PyErr_Format(PyExc_TypeError, "%R is no %R", manager, method->class);
	guard = PyObject_New(struct guard, (PyTypeObject *)guard_type);
	if (!guard)
		return NULL;
	Py_INCREF(manager);
	guard->manager = manager;
	guard->exit = method->function;
	guard->entered = NULL;
	guard->thread = pthread_self();

	LOCK_STATE();
	link_add(&unarmed, &guard->link);
	return (PyObject *)guard;
}

static PyObject *refuse_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
	return PyErr_Format(PyExc_TypeError, "cannot create %R instances", type);
}

/* Give @class, which like @exit_type is never freed, the method in @definition. */
void guard_add_exit(PyObject *exit_type, PyObject *class, PyMethodDef *definition)
{
	struct exit_method *method;

	if (PyErr_Occurred())
		return;
	method = PyObject_New(struct exit_method, (PyTypeObject *)exit_type);
	if (!method)
		return;
	method->class = (PyTypeObject *)class;
	method->function = definition->ml_meth;
	method->unbound = PyDescr_NewMethod(method->class, definition);
	if (method->unbound)
		PyObject_SetAttrString(class, definition->ml_name, (PyObject *)method);
	Py_DECREF(method);
}

PyType_Spec exit_spec = {
	.name = "ksem._ksem.ExitMethod",
	.basicsize = sizeof(struct exit_method),
	.flags = Py_TPFLAGS_DEFAULT,
	.slots = (PyType_Slot[]) {
		{ Py_tp_new, refuse_new },
		{ Py_tp_descr_get, exit_bind },
		{ 0 }
	},
};

PyType_Spec guard_spec = {
	.name = "ksem._ksem.Guard",
	.basicsize = sizeof(struct guard),
	.flags = Py_TPFLAGS_DEFAULT,
	.slots = (PyType_Slot[]) {
		{ Py_tp_new, refuse_new },
		{ Py_tp_call, guard_call },
		{ Py_tp_dealloc, guard_dealloc },
		{ 0 }
	},
};
