/* SPDX-License-Identifier: MIT */
/*
 * The extension has the calls into libksem, and all that must not be split by a
 * KeyboardInterrupt, which Python can raise between any two of its own calls.
 * The interpreter's lock guards every field.
 */
#ifndef KSEM_EXT_H
#define KSEM_EXT_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "internal.h"

/* Python 3.9 has it too, but its limited API does not name it. */
#ifndef METH_FASTCALL
#define METH_FASTCALL 0x80
#endif

#define METHOD(name, function, flags, doc) { name, (PyCFunction)(void *)function, flags, doc }
#define TYPE_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE)

/* It has no close(), so whoever has a reference may use @sem. */
struct handle {
	PyObject_HEAD
	struct ksem *sem;
	PyObject *id;		/* the semaphore's; NULL until it is open */
};

/* What is asked for and, once it is granted, the labels. */
struct claim {
	unsigned int permits;
	bool has_timeout;
	double timeout;
	struct ksem_options options;
	struct ksem_slot *slots;
	int nr_slots;
};

/* module.c */
extern PyObject *handle_type;
PyObject *raise_error(const char *action, struct ksem *sem);
PyObject *then_await_nothing(PyObject *result);

/* handle.c */
extern PyType_Spec handle_spec;
bool check_open(struct handle *handle);

/* claim.c */
bool claim_parse_permits(PyObject *number, unsigned int *permits);
bool claim_parse_timeout(struct claim *claim, PyObject *timeout);
bool claim_take_cached(struct claim *claim, struct ksem *sem);
bool claim_make_room(struct claim *claim);
int claim_wait(struct claim *claim, struct ksem *sem);
int claim_release(struct claim *claim, struct ksem *sem);

/* plain.c */
extern PyType_Spec blocking_spec, polled_spec;
extern PyObject *plain_labels;
bool plain_record(struct handle *handle, struct claim *claim);
int plain_give_back(struct handle *handle, unsigned int permits);
PyObject *plain_release(struct handle *handle, PyObject *const *args, Py_ssize_t count,
			PyObject *keywords);

/* grant.c */
extern PyType_Spec grant_spec, hold_spec, async_hold_spec;

/* query.c */
PyObject *query_info(struct handle *handle, PyObject *unused);
PyObject *query_who(struct handle *handle, PyObject *unused);
PyObject *query_list(PyObject *module, PyObject *unused);
PyObject *query_watch(PyObject *module, PyObject *args);
PyObject *query_events(PyObject *module, PyObject *args);

#endif /* KSEM_EXT_H */
