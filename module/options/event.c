// SPDX-License-Identifier: GPL-2.0-only
/* Telling the tracepoints and the watchers what has just happened. */
#include <linux/jiffies.h>

#include "core/core.h"
#include "options/labels.h"
#include "options/watcher.h"

atomic_t ksem_tracers = ATOMIC_INIT(0);

/* Cached permits make no events, so while a tracepoint is enabled there are none. */
static int __maybe_unused ksem_trace_start(void)
{
	atomic_inc(&ksem_tracers);
	atomic_inc(&ksem_listeners);
	ksem_cache_recall_everywhere(true);
	return 0;
}

static void __maybe_unused ksem_trace_stop(void)
{
	atomic_dec(&ksem_listeners);
	atomic_dec(&ksem_tracers);
}

#define CREATE_TRACE_POINTS
#include "options/trace.h"

static const u8 ksem_event_of_reason[] = {
	[KSEM_REASON_RELEASE] = KSEM_EVENT_RELEASE,
	[KSEM_REASON_EXIT] = KSEM_EVENT_EXIT,
	[KSEM_REASON_REVOKE] = KSEM_EVENT_REVOKE,
	[KSEM_REASON_CANCEL] = KSEM_EVENT_CANCEL,
	[KSEM_REASON_CLOSE] = KSEM_EVENT_RELEASE,
	[KSEM_REASON_TIMEOUT] = KSEM_EVENT_TIMEOUT,
};

static void ksem_event_trace(struct ksem_sem *sem, const struct ksem_event *event,
			     enum ksem_reason reason)
{
	const struct ksem_hold *hold = event->hold;
	struct ksem_traced traced = {
		.id = hold ? hold->id : 0,
		.pid = pid_nr(hold ? hold->holder->pid : task_tgid(current)),
		.uid = from_kuid(&init_user_ns, hold ? hold->holder->uid : current_uid()),
		.permits = event->permits,
	};
	size_t length = 0;
	u32 i;

	for (i = 0; i < event->nr_uses && length < sizeof(traced.slots) - 1; i++)
		length += scnprintf(traced.slots + length, sizeof(traced.slots) - length, "%s%s",
				    i ? "," : "", event->use[i].slot->label);
	if (traced.uid)
		snprintf(traced.uid_text, sizeof(traced.uid_text), " uid=%u", traced.uid);

	switch (event->type) {
	case KSEM_EVENT_WAIT:
		trace_ksem_wait(sem, &traced);
		break;
	case KSEM_EVENT_GRANT:
		trace_ksem_grant(sem, &traced, event->duration_ns);
		break;
	case KSEM_EVENT_RELEASE:
	case KSEM_EVENT_EXIT:
	case KSEM_EVENT_REVOKE:
	case KSEM_EVENT_CANCEL:
		if (!(event->flags & KSEM_WHO_WAITING))
			trace_ksem_release(sem, &traced, reason);
		break;
	}
}

static void ksem_event_send(struct ksem_sem *sem, const struct ksem_event *event,
			    enum ksem_reason reason)
{
	if (!ksem_events_wanted_of(sem))
		return;
	if (event->hold)
		ksem_holder_refresh(event->hold->holder);
	if (atomic_read(&ksem_tracers))
		ksem_event_trace(sem, event, reason);
	ksem_watch_event(sem, event);
}

static void ksem_event_waiter(const struct ksem_hold *hold, u32 type, u64 waited_ns)
{
	struct ksem_event event = {
		.type = type,
		.flags = KSEM_WHO_WAITING,
		.permits = hold->permits,
		.duration_ns = waited_ns,
		.need = container_of(hold, struct ksem_request, hold)->opt.need,
		.hold = hold,
	};

	ksem_event_send(hold->holder->sem, &event, 0);
}

void ksem_event_wait(const struct ksem_hold *hold, u64 waited_ns)
{
	ksem_event_waiter(hold, KSEM_EVENT_WAIT, waited_ns);
}

void ksem_event_wait_ended(const struct ksem_hold *hold, u64 waited_ns, enum ksem_reason reason)
{
	ksem_event_waiter(hold, ksem_event_of_reason[reason], waited_ns);
}

/* An event for all of @hold, as long as it has been held. */
static struct ksem_event ksem_event_of_hold(const struct ksem_hold *hold, u32 type)
{
	return (struct ksem_event){
		.type = type,
		.permits = hold->permits,
		.duration_ns = jiffies64_to_nsecs(get_jiffies_64() - hold->since),
		.hold = hold,
		.use = hold->opt.uses.use,
		.nr_uses = hold->opt.uses.nr,
	};
}

void ksem_event_grant(const struct ksem_hold *hold, u64 waited_ns)
{
	struct ksem_event event = ksem_event_of_hold(hold, KSEM_EVENT_GRANT);

	event.duration_ns = waited_ns;
	ksem_event_send(hold->holder->sem, &event, 0);
}

/* @hold is about to lose @permits: those of @use, or if that is NULL as ksem_uses_return() chooses. */
void ksem_event_return(const struct ksem_hold *hold, u32 permits, const struct ksem_use *use,
		       enum ksem_reason reason)
{
	struct ksem_event event = ksem_event_of_hold(hold, ksem_event_of_reason[reason]);
	u32 first = hold->opt.uses.nr, covered = ksem_uses_slotless(hold, permits);

	while (!use && first && covered < permits)
		covered += hold->opt.uses.use[--first].permits;
	event.permits = permits;
	event.returning = true;
	event.use = use ?: hold->opt.uses.use + first;
	event.nr_uses = use ? 1 : hold->opt.uses.nr - first;
	ksem_event_send(hold->holder->sem, &event, reason);
}

void ksem_event_expire(const struct ksem_hold *hold)
{
	struct ksem_event event = ksem_event_of_hold(hold, KSEM_EVENT_EXPIRE);

	ksem_event_send(hold->holder->sem, &event, 0);
}

/* The current process has changed or removed @sem, or released to an unowned one. */
void __ksem_event_call(struct ksem_sem *sem, u32 type, u32 permits)
{
	struct ksem_event event = { .type = type, .permits = permits };

	ksem_event_send(sem, &event, KSEM_REASON_RELEASE);
}
