/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ksem

#if !defined(_KSEM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _KSEM_TRACE_H

#include <linux/pid.h>
#include <linux/tracepoint.h>

#include "core/hold.h"

/* A pid is the initial namespace's, and 0 for a driver. */
#define KSEM_TRACE_ASSIGN()						\
	do {								\
		memcpy(__entry->name, sem->name, KSEM_NAME_SIZE);	\
		__entry->id = id;					\
		__entry->pid = pid_nr(pid);				\
		__entry->permits = permits;				\
	} while (0)

TRACE_EVENT(ksem_wait,
	TP_PROTO(const struct ksem_sem *sem, u64 id, struct pid *pid, u32 permits),
	TP_ARGS(sem, id, pid, permits),
	TP_STRUCT__entry(
		__array(char, name, KSEM_NAME_SIZE)
		__field(u64, id)
		__field(pid_t, pid)
		__field(u32, permits)
	),
	TP_fast_assign(KSEM_TRACE_ASSIGN();),
	TP_printk("name=%s id=%llu pid=%d permits=%u",
		  __entry->name, __entry->id, __entry->pid, __entry->permits)
);

TRACE_EVENT(ksem_grant,
	TP_PROTO(const struct ksem_sem *sem, u64 id, struct pid *pid, u32 permits, u64 wait_ns),
	TP_ARGS(sem, id, pid, permits, wait_ns),
	TP_STRUCT__entry(
		__array(char, name, KSEM_NAME_SIZE)
		__field(u64, id)
		__field(pid_t, pid)
		__field(u32, permits)
		__field(u64, wait_ns)
	),
	TP_fast_assign(KSEM_TRACE_ASSIGN(); __entry->wait_ns = wait_ns;),
	TP_printk("name=%s id=%llu pid=%d permits=%u wait_ns=%llu",
		  __entry->name, __entry->id, __entry->pid, __entry->permits, __entry->wait_ns)
);

TRACE_DEFINE_ENUM(KSEM_REASON_RELEASE);
TRACE_DEFINE_ENUM(KSEM_REASON_EXIT);
TRACE_DEFINE_ENUM(KSEM_REASON_REVOKE);
TRACE_DEFINE_ENUM(KSEM_REASON_CANCEL);
TRACE_DEFINE_ENUM(KSEM_REASON_CLOSE);

TRACE_EVENT(ksem_release,
	TP_PROTO(const struct ksem_sem *sem, u64 id, struct pid *pid, u32 permits,
		 enum ksem_reason reason),
	TP_ARGS(sem, id, pid, permits, reason),
	TP_STRUCT__entry(
		__array(char, name, KSEM_NAME_SIZE)
		__field(u64, id)
		__field(pid_t, pid)
		__field(u32, permits)
		__field(u32, reason)
	),
	TP_fast_assign(KSEM_TRACE_ASSIGN(); __entry->reason = reason;),
	TP_printk("name=%s id=%llu pid=%d permits=%u reason=%s",
		  __entry->name, __entry->id, __entry->pid, __entry->permits,
		  __print_symbolic(__entry->reason,
				   { KSEM_REASON_RELEASE, "release" },
				   { KSEM_REASON_EXIT, "exit" },
				   { KSEM_REASON_REVOKE, "revoke" },
				   { KSEM_REASON_CANCEL, "cancel" },
				   { KSEM_REASON_CLOSE, "close" }))
);

#endif /* _KSEM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
