// SPDX-License-Identifier: MIT
/* acquire() and release(), which nothing ties to each other. */
#include "ext.h"
#include "word.h"

/* So that a cached call needs no stack frame. */
#define OUT_OF_LINE __attribute__((noinline))

/*
 * By semaphore id, a list with the label of each permit that acquire() has taken.
 * Left to itself, the module might give release() a slot that a Grant is using.
 */
PyObject *plain_labels;

/*
 * By semaphore id, how many of the permits that acquire() took are handed over. A
 * parent that exits through a with or finally clause still releases those, to no effect.
 */
PyObject *plain_handed;

static long count_handed(struct handle *handle)
{
	PyObject *count = PyDict_GetItem(plain_handed, handle->id);

	return count ? PyLong_AsLong(count) : 0;
}

static bool add_handed(struct handle *handle, long permits)
{
	PyObject *count = PyLong_FromLong(count_handed(handle) + permits);
	bool stored = count && !PyDict_SetItem(plain_handed, handle->id, count);

	Py_XDECREF(count);
	return stored;
}

/* Takes this process's list of labels into *@labels, if it has one. */
bool plain_hand_over(struct handle *handle, long permits, PyObject **labels)
{
	*labels = PyDict_GetItem(plain_labels, handle->id);
	Py_XINCREF(*labels);
	return (!*labels || !PyDict_DelItem(plain_labels, handle->id)) && add_handed(handle, permits);
}

bool plain_adopt(struct handle *handle, long permits, PyObject *labels)
{
	long handed = count_handed(handle);

	return (!labels || !PyDict_SetItem(plain_labels, handle->id, labels)) &&
	       add_handed(handle, handed < permits ? -handed : -permits);
}

bool plain_record(struct handle *handle, struct claim *claim)
{
	PyObject *labels, *label;
	int ret = 0;

	if (!claim->nr_slots)
		return true;
	labels = PyObject_CallMethod(plain_labels, "setdefault", "O[]", handle->id);
	for (int i = 0; labels && !ret && i < claim->nr_slots; i++) {
		label = PyBytes_FromString(claim->slots[i].label);
		ret = label ? 0 : -1;
		for (unsigned int n = claim->slots[i].permits; n && !ret; n--)
			ret = PyList_Append(labels, label);
		Py_XDECREF(label);
	}
	Py_XDECREF(labels);
	if (labels && !ret)
		return true;
	claim_release(claim, handle->sem);
	return false;
}

static int release_recorded(struct handle *handle, unsigned int permits)
{
	PyObject *labels = PyDict_Size(plain_labels) ? PyDict_GetItem(plain_labels, handle->id) : NULL;
	Py_ssize_t count, rest;
	int error = 0;

	if (!labels)
		return ksem_release(handle->sem, permits);
	count = PyList_Size(labels);
	rest = count - (Py_ssize_t)permits;
	if (rest < 0 && ksem_release(handle->sem, permits))
		return -1;
	for (Py_ssize_t i = rest; rest >= 0 && i < count; i++) {
		const char *label = PyBytes_AsString(PyList_GetItem(labels, i));

		if (ksem_release_with(handle->sem, 1, label, NULL) < 0)
			error = errno;
	}
	if (rest > 0 ? PyList_SetSlice(labels, rest, count, NULL) :
		       PyDict_DelItem(plain_labels, handle->id))
		return -1;
	return error ? fail(error) : 0;
}

int plain_give_back(struct handle *handle, unsigned int permits)
{
	int error;

	if (!release_recorded(handle, permits))
		return 0;
	error = errno;
	if (error != EPERM || PyErr_Occurred() || count_handed(handle) < (long)permits)
		return fail(error);
	return add_handed(handle, -(long)permits) ? 0 : -1;
}

static PyObject *release(struct handle *handle, unsigned int permits)
{
	LOCK_STATE();
	if (!check_open(handle))
		return NULL;
	if (plain_give_back(handle, permits))
		return raise_error("release", handle->sem);
	Py_RETURN_NONE;
}

/*
 * Put each argument in the place of its name in @values, which start as NULL. Python's public
 * parser would cost more than the rest of a pair.
 */
static bool sort_arguments(PyObject *const *args, Py_ssize_t count, PyObject *keywords,
			   const char * const *names, Py_ssize_t positional, PyObject **values)
{
	if (count > positional)
		return PyErr_Format(PyExc_TypeError, "too many positional arguments");
	for (Py_ssize_t i = 0; i < count; i++)
		values[i] = args[i];
	for (Py_ssize_t i = 0; keywords && i < Py_SIZE(keywords); i++) {
		PyObject *keyword = PyTuple_GetItem(keywords, i);
		Py_ssize_t place = count;

		while (names[place] && PyUnicode_CompareWithASCIIString(keyword, names[place]))
			place++;
		if (!names[place])
			return PyErr_Format(PyExc_TypeError, "unknown or repeated argument %R", keyword);
		values[place] = args[count + i];
	}
	return true;
}

static OUT_OF_LINE PyObject *release_any(struct handle *handle, PyObject *const *args,
					 Py_ssize_t count, PyObject *keywords)
{
	static const char * const names[] = { "n", NULL };
	unsigned int permits = 1;
	PyObject *number = NULL;

	if (!sort_arguments(args, count, keywords, names, 1, &number) ||
	    !claim_parse_permits(number, &permits))
		return NULL;
	return release(handle, permits);
}

/* A word has no permits in use while its semaphore has slots. */
PyObject *plain_release(struct handle *handle, PyObject *const *args, Py_ssize_t count,
			PyObject *keywords)
{
	if (!count && !keywords && handle->id && word_return(word_of(handle->sem), 1))
		Py_RETURN_NONE;
	return release_any(handle, args, count, keywords);
}

static PyObject *acquire(struct handle *handle, struct claim *claim)
{
	PyObject *result = NULL;

	LOCK_STATE();
	if (!check_open(handle))
		return NULL;
	if (claim_take_cached(claim, handle->sem))
		Py_RETURN_TRUE;

	if (!claim_wait(claim, handle->sem))
		result = plain_record(handle, claim) ? PyBool_FromLong(true) : NULL;
	else if (!PyErr_Occurred() && (errno == EAGAIN || errno == ETIMEDOUT))
		result = PyBool_FromLong(false);
	else
		raise_error("acquire", handle->sem);
	free(claim->slots);
	return result;
}

/* A subclass with an __enter__() of its own may have released when that failed. */
static PyObject *undo_enter(PyObject *handle, PyObject *unused)
{
	PyObject *enter = PyObject_GetAttrString((PyObject *)Py_TYPE(handle), "__enter__");
	bool is_ours = enter && Py_TYPE(enter) == &PyMethodDescr_Type;

	Py_XDECREF(enter);
	return is_ours ? release((struct handle *)handle, 1) : NULL;
}

static PyObject *plain_enter(struct handle *handle, PyObject *unused)
{
	PyObject *result = acquire(handle, &(struct claim){ .permits = 1 });

	LOCK_STATE();
	if (result)
		guard_arm(handle, handle, undo_enter);
	return result;
}

static OUT_OF_LINE PyObject *acquire_any(struct handle *handle, PyObject *const *args,
					 Py_ssize_t count, PyObject *keywords)
{
	static const char * const names[] = { "blocking", "timeout", "permits", NULL };
	enum { BLOCKING, TIMEOUT, PERMITS };
	struct claim claim = { .permits = 1 };
	PyObject *values[3] = { NULL };
	int blocking;

	if (!sort_arguments(args, count, keywords, names, PERMITS, values))
		return NULL;
	blocking = values[BLOCKING] ? PyObject_IsTrue(values[BLOCKING]) : true;
	if (blocking < 0 ||
	    (values[PERMITS] && !claim_parse_permits(values[PERMITS], &claim.permits)) ||
	    !claim_parse_timeout(&claim, values[TIMEOUT] ?: Py_None))
		return NULL;
	if (!blocking && values[TIMEOUT] && values[TIMEOUT] != Py_None)
		return PyErr_Format(PyExc_ValueError, "a non-blocking acquire takes no timeout");
	claim.options.flags = blocking ? 0 : KSEM_TRY;
	return acquire(handle, &claim);
}

static PyObject *plain_acquire(struct handle *handle, PyObject *const *args, Py_ssize_t count,
			       PyObject *keywords)
{
	if (!count && !keywords && handle->id && word_take(word_of(handle->sem), 1))
		Py_RETURN_TRUE;
	return acquire_any(handle, args, count, keywords);
}

static PyObject *plain_exit(struct handle *handle, PyObject *args)
{
	return release(handle, 1);
}

static PyObject *plain_aexit(struct handle *handle, PyObject *args)
{
	return then_await_nothing(release(handle, 1));
}

static PyMethodDef blocking_methods[] = {
	METHOD("acquire", plain_acquire, METH_FASTCALL | METH_KEYWORDS,
	       "acquire($self, /, blocking=True, timeout=None, *, permits=1)\n--\n\n"
	       "Take permits and return True, or return False if they do not come in time."),
	METHOD("__enter__", plain_enter, METH_NOARGS, NULL),
	{ 0 }
};

PyMethodDef blocking_exit = METHOD("__exit__", plain_exit, METH_VARARGS, NULL);
PyMethodDef polled_exit = METHOD("__aexit__", plain_aexit, METH_VARARGS, NULL);

PyType_Spec blocking_spec = {
	.name = "ksem._ksem.Blocking",
	.flags = TYPE_FLAGS,
	.slots = (PyType_Slot[]) { { Py_tp_methods, blocking_methods }, { 0 } },
};

PyType_Spec polled_spec = {
	.name = "ksem._ksem.Polled",
	.flags = TYPE_FLAGS,
	.slots = (PyType_Slot[]) { { 0 } },
};
