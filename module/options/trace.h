/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ksem

#if !defined(_KSEM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _KSEM_TRACE_H

#include <linux/tracepoint.h>

#include "core/types.h"

#ifndef TRACE_HEADER_MULTI_READ
/*
 * What every tracepoint records. The pid and uid are the initial namespaces', and 0 for a
 * driver. A long list of labels is cut short.
 */
struct ksem_traced {
	u64 id;
	pid_t pid;
	u32 uid, permits;
	char uid_text[16];
	char slots[KSEM_LABEL_SIZE];
};
#endif

#define KSEM_TRACE_ASSIGN()						\
	do {								\
		memcpy(__entry->name, sem->name, KSEM_NAME_SIZE);	\
		__entry->id = traced->id;				\
		__entry->pid = traced->pid;				\
		__entry->permits = traced->permits;			\
		__entry->uid = traced->uid;				\
		memcpy(__entry->uid_text, traced->uid_text, 16);	\
		memcpy(__get_dynamic_array(slots), traced->slots,	\
		       strlen(traced->slots) + 1);			\
	} while (0)

/* A line ends in the uid unless that is root's, and in the labels if there are any. */
#define KSEM_TRACE_SLOTS_KEY	(__get_str(slots)[0] ? " slots=" : "")

TRACE_EVENT_FN(ksem_wait,
	TP_PROTO(const struct ksem_sem *sem, const struct ksem_traced *traced),
	TP_ARGS(sem, traced),
	TP_STRUCT__entry(
		__array(char, name, KSEM_NAME_SIZE)
		__field(u64, id)
		__field(pid_t, pid)
		__field(u32, permits)
		__field(u32, uid)
		__array(char, uid_text, 16)
		__dynamic_array(char, slots, strlen(traced->slots) + 1)
	),
	TP_fast_assign(KSEM_TRACE_ASSIGN();),
	TP_printk("name=%s id=%llu pid=%d permits=%u%s%s%s",
		  __entry->name, __entry->id, __entry->pid, __entry->permits,
		  __entry->uid_text, KSEM_TRACE_SLOTS_KEY, __get_str(slots)),
	ksem_trace_start, ksem_trace_stop
);

TRACE_EVENT_FN(ksem_grant,
	TP_PROTO(const struct ksem_sem *sem, const struct ksem_traced *traced, u64 wait_ns),
	TP_ARGS(sem, traced, wait_ns),
	TP_STRUCT__entry(
		__array(char, name, KSEM_NAME_SIZE)
		__field(u64, id)
		__field(pid_t, pid)
		__field(u32, permits)
		__field(u64, wait_ns)
		__field(u32, uid)
		__array(char, uid_text, 16)
		__dynamic_array(char, slots, strlen(traced->slots) + 1)
	),
	TP_fast_assign(KSEM_TRACE_ASSIGN(); __entry->wait_ns = wait_ns;),
	TP_printk("name=%s id=%llu pid=%d permits=%u wait_ns=%llu%s%s%s",
		  __entry->name, __entry->id, __entry->pid, __entry->permits, __entry->wait_ns,
		  __entry->uid_text, KSEM_TRACE_SLOTS_KEY, __get_str(slots)),
	ksem_trace_start, ksem_trace_stop
);

TRACE_DEFINE_ENUM(KSEM_REASON_RELEASE);
TRACE_DEFINE_ENUM(KSEM_REASON_EXIT);
TRACE_DEFINE_ENUM(KSEM_REASON_REVOKE);
TRACE_DEFINE_ENUM(KSEM_REASON_CANCEL);
TRACE_DEFINE_ENUM(KSEM_REASON_CLOSE);

TRACE_EVENT_FN(ksem_release,
	TP_PROTO(const struct ksem_sem *sem, const struct ksem_traced *traced,
		 enum ksem_reason reason),
	TP_ARGS(sem, traced, reason),
	TP_STRUCT__entry(
		__array(char, name, KSEM_NAME_SIZE)
		__field(u64, id)
		__field(pid_t, pid)
		__field(u32, permits)
		__field(u32, reason)
		__field(u32, uid)
		__array(char, uid_text, 16)
		__dynamic_array(char, slots, strlen(traced->slots) + 1)
	),
	TP_fast_assign(KSEM_TRACE_ASSIGN(); __entry->reason = reason;),
	TP_printk("name=%s id=%llu pid=%d permits=%u reason=%s%s%s%s",
		  __entry->name, __entry->id, __entry->pid, __entry->permits,
		  __print_symbolic(__entry->reason,
				   { KSEM_REASON_RELEASE, "release" },
				   { KSEM_REASON_EXIT, "exit" },
				   { KSEM_REASON_REVOKE, "revoke" },
				   { KSEM_REASON_CANCEL, "cancel" },
				   { KSEM_REASON_CLOSE, "close" }),
		  __entry->uid_text, KSEM_TRACE_SLOTS_KEY, __get_str(slots)),
	ksem_trace_start, ksem_trace_stop
);

#endif /* _KSEM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH options
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
