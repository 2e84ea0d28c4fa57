/* SPDX-License-Identifier: MIT */
/*
 * The extension has the calls into libksem, and all that must not be split by a
 * KeyboardInterrupt, which Python can raise between any two of its own calls.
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

/*
 * The interpreter's lock guards all state. Where there is none, this takes its place
 * to the end of the scope, and like it is dropped while the thread waits.
 */
#ifdef Py_GIL_DISABLED
extern PyObject *state_lock;

static inline PyCriticalSection *lock_state(PyCriticalSection *section)
{
	PyCriticalSection_Begin(section, state_lock);
	return section;
}

static inline void unlock_state(PyCriticalSection **section)
{
	PyCriticalSection_End(*section);
}

#define LOCK_STATE() PyCriticalSection *section __attribute__((cleanup(unlock_state))) = \
	lock_state(&(PyCriticalSection){ 0 })
#else
#define LOCK_STATE() do {} while (0)
#endif

/* A place in a list that owns no references. All zero while it is in none. */
struct link {
	struct link *next, **back;
};

#define link_owner(pointer, type) ((type *)((char *)(pointer) - offsetof(type, link)))

static inline void link_add(struct link **list, struct link *link)
{
	*link = (struct link){ .next = *list, .back = list };
	if (link->next)
		link->next->back = &link->next;
	*list = link;
}

static inline void link_remove(struct link *link)
{
	if (!link->back)
		return;
	*link->back = link->next;
	if (link->next)
		link->next->back = link->back;
	*link = (struct link){ 0 };
}

/* It has no close(), so whoever has a reference may use @sem. */
struct handle {
	PyObject_HEAD
	struct ksem *sem;
	PyObject *id;		/* the semaphore's; NULL until it is open */
};

/* What is asked for and, once it is granted, the slots. */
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
void free_instance(void *object);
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
extern PyMethodDef blocking_exit, polled_exit;
extern PyObject *plain_labels, *plain_handed;
bool plain_record(struct handle *handle, struct claim *claim);
int plain_give_back(struct handle *handle, unsigned int permits);
PyObject *plain_release(struct handle *handle, PyObject *const *args, Py_ssize_t count,
			PyObject *keywords);
bool plain_hand_over(struct handle *handle, long permits, PyObject **labels);
bool plain_adopt(struct handle *handle, long permits, PyObject *labels);

/* grant.c */
extern PyType_Spec grant_spec, hold_spec, async_hold_spec;
extern PyMethodDef hold_exit, async_hold_exit;
long grants_hand_over(struct handle *handle, unsigned long serial);
void grants_adopt(unsigned long serial);

/* guard.c */
extern PyType_Spec exit_spec, guard_spec;
extern PyObject *guard_type;
void guard_add_exit(PyObject *exit_type, PyObject *class, PyMethodDef *definition);
void guard_arm(void *manager, void *entered, PyCFunction undo);

/* handover.c */
extern PyType_Spec handover_spec;

/* query.c */
PyObject *query_info(struct handle *handle, PyObject *unused);
PyObject *query_slots(struct handle *handle, PyObject *unused);
PyObject *query_who(struct handle *handle, PyObject *unused);
PyObject *query_features(PyObject *module, PyObject *unused);
PyObject *query_list(PyObject *module, PyObject *unused);
PyObject *query_watch(PyObject *module, PyObject *args);
PyObject *query_events(PyObject *module, PyObject *args);

#endif /* KSEM_EXT_H */
