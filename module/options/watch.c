// SPDX-License-Identifier: GPL-2.0-only
/* Watchers. An event is written to each one's own buffer, or counted as lost; nothing waits. */
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "core/core.h"
#include "options/watcher.h"

/* Each watcher adds to the cost of every event, and anyone who may read can watch. */
#define KSEM_USER_WATCHERS	64
#define KSEM_WATCHERS		1024

atomic_t ksem_listeners = ATOMIC_INIT(0);

/* The watchers of all semaphores. Events read the list under RCU. */
static HLIST_HEAD(ksem_all_watchers);
static DEFINE_MUTEX(ksem_all_watchers_lock);

static void ksem_watcher_wake(struct work_struct *work)
{
	struct ksem_watcher *watcher = container_of(work, struct ksem_watcher, wake);

	wake_up_poll(&watcher->wait, EPOLLIN | EPOLLRDNORM);
}

/* A watcher for the current task, with a buffer of @size bytes, a power of two; or NULL. */
struct ksem_watcher *ksem_watcher_new(u32 size)
{
	struct ksem_watcher *watcher = kzalloc(sizeof(*watcher), GFP_KERNEL_ACCOUNT);
	void *buffer = kvmalloc(size, GFP_KERNEL_ACCOUNT);

	if (!watcher || !buffer || kfifo_init(&watcher->ring, buffer, size)) {
		kvfree(buffer);
		kfree(watcher);
		return NULL;
	}
	watcher->cred = get_current_cred();
	watcher->pid_ns = get_pid_ns(task_active_pid_ns(current));
	watcher->admin = ksem_access_is_admin();
	init_waitqueue_head(&watcher->wait);
	INIT_WORK(&watcher->wake, ksem_watcher_wake);
	spin_lock_init(&watcher->lock);
	mutex_init(&watcher->read_lock);
	return watcher;
}

/* It has been stopped, or never started. The reference to its semaphore is the caller's. */
void ksem_watcher_free(struct ksem_watcher *watcher)
{
	if (!watcher->sem)
		synchronize_rcu();
	cancel_work_sync(&watcher->wake);
	put_pid_ns(watcher->pid_ns);
	put_cred(watcher->cred);
	kvfree(watcher->ring.kfifo.data);
	kfree(watcher);
}

static int ksem_watcher_link(struct ksem_watcher *watcher, struct hlist_head *list)
{
	struct ksem_watcher *other;
	unsigned int own = 0, all = 0;

	hlist_for_each_entry(other, list, node) {
		own += uid_eq(other->cred->uid, watcher->cred->uid);
		all++;
	}
	if ((own >= KSEM_USER_WATCHERS || all >= KSEM_WATCHERS) && !watcher->admin)
		return -EDQUOT;
	hlist_add_head_rcu(&watcher->node, list);
	atomic_inc(&ksem_listeners);
	return 0;
}

/* Watch @sem, which is locked and has options; or all semaphores if it is NULL. */
int ksem_watcher_start(struct ksem_watcher *watcher, struct ksem_sem *sem)
{
	int err;

	if (sem) {
		lockdep_assert_held(&sem->lock);
		return ksem_watcher_link(watcher, &sem->options->watchers);
	}
	mutex_lock(&ksem_all_watchers_lock);
	err = ksem_watcher_link(watcher, &ksem_all_watchers);
	mutex_unlock(&ksem_all_watchers_lock);
	return err;
}

/* With its semaphore locked, if it has one. */
void ksem_watcher_stop(struct ksem_watcher *watcher)
{
	if (hlist_unhashed_lockless(&watcher->node))
		return;
	atomic_dec(&ksem_listeners);
	if (watcher->sem) {
		lockdep_assert_held(&watcher->sem->lock);
		hlist_del(&watcher->node);
		return;
	}
	mutex_lock(&ksem_all_watchers_lock);
	hlist_del_rcu(&watcher->node);
	mutex_unlock(&ksem_all_watchers_lock);
}

static bool ksem_watcher_may_read(const struct ksem_watcher *watcher, const struct ksem_sem *sem)
{
	const struct cred *old;
	bool may;

	if (watcher->admin)
		return true;
	old = override_creds(watcher->cred);
	may = ksem_access_mode(sem) & KSEM_OPEN_LOOK;
	revert_creds(old);
	return may;
}

bool ksem_watched(const struct ksem_sem *sem)
{
	bool watched = sem->options && !hlist_empty(&sem->options->watchers);
	struct ksem_watcher *watcher;

	lockdep_assert_held(&sem->lock);
	rcu_read_lock();
	hlist_for_each_entry_rcu(watcher, &ksem_all_watchers, node)
		watched = watched || ksem_watcher_may_read(watcher, sem);
	rcu_read_unlock();
	return watched;
}

/**
 * struct ksem_draft - a record, but for what depends on the watcher
 * @record: the fields
 * @text: the name, the command and the note
 * @event: for its labels
 * @pid: for @record.pid
 * @uid: for @record.uid
 * @length: of the record up to the end of its text
 */
struct ksem_draft {
	struct ksem_rec_event record;
	const char *text[3];
	const struct ksem_event *event;
	struct pid *pid;
	kuid_t uid;
	u32 length;
};

static void ksem_draft_measure(struct ksem_draft *draft)
{
	struct ksem_rec_event *record = &draft->record;
	u32 i;

	record->time_ns = ktime_get_real_ns();
	record->name = sizeof(*record);
	record->command = record->name + strlen(draft->text[0]) + 1;
	record->note = record->command + strlen(draft->text[1]) + 1;
	record->slots = record->note + strlen(draft->text[2]) + 1;
	draft->length = record->slots + !draft->event->nr_uses;
	for (i = 0; i < draft->event->nr_uses; i++)
		draft->length += draft->event->use[i].slot->label_size;
	record->size = ALIGN(draft->length, sizeof(u64));
	if (draft->event->nr_uses && draft->event->use[0].slot->size) {
		record->parts = record->size;
		record->size += draft->event->nr_uses * sizeof(struct ksem_rec_part);
	}
}

static void ksem_draft_write_parts(const struct ksem_event *event, struct kfifo *ring)
{
	u32 i, permits = event->permits;

	/* Only the first of the uses can be returning in part. */
	for (i = 1; i < event->nr_uses; i++)
		permits -= event->use[i].permits;
	for (i = 0; i < event->nr_uses; i++) {
		const struct ksem_use *use = &event->use[i];
		struct ksem_rec_part part = {
			.amount = (use->amount ?: use->slot->size) *
				  (i ? use->permits : min(permits, use->permits)),
			.used = ksem_slot_taken(use->slot),
			.capacity = use->slot->size,
		};

		if (event->returning)
			part.used -= min(part.used, part.amount);
		kfifo_in(ring, &part, sizeof(part));
	}
}

static void ksem_draft_write(const struct ksem_draft *draft, struct kfifo *ring)
{
	static const char zeros[sizeof(u64)];
	const struct ksem_event *event = draft->event;
	u32 i;

	kfifo_in(ring, &draft->record, sizeof(draft->record));
	for (i = 0; i < ARRAY_SIZE(draft->text); i++)
		kfifo_in(ring, draft->text[i], strlen(draft->text[i]) + 1);
	for (i = 0; i < event->nr_uses; i++) {
		if (i)
			kfifo_in(ring, ",", 1);
		kfifo_in(ring, event->use[i].slot->label, event->use[i].slot->label_size - 1);
	}
	kfifo_in(ring, zeros, ALIGN(draft->length, sizeof(u64)) - draft->length + 1);
	if (draft->record.parts)
		ksem_draft_write_parts(event, ring);
}

static unsigned int ksem_watcher_used(struct ksem_watcher *watcher)
{
	lockdep_assert_held(&watcher->lock);
	/* The reader frees room without the lock, as a kfifo allows. A stale length is longer. */
	return data_race(kfifo_len(&watcher->ring));
}

static void ksem_watcher_add(struct ksem_watcher *watcher, struct ksem_draft *draft)
{
	draft->record.pid = pid_nr_ns(draft->pid, watcher->pid_ns);
	draft->record.uid = from_kuid_munged(watcher->cred->user_ns, draft->uid);
	spin_lock(&watcher->lock);
	if (watcher->lost ||
	    ksem_watcher_used(watcher) + draft->record.size > kfifo_size(&watcher->ring))
		watcher->lost++;
	else
		ksem_draft_write(draft, &watcher->ring);
	spin_unlock(&watcher->lock);
	if (wq_has_sleeper(&watcher->wait))
		schedule_work(&watcher->wake);
}

/* The bytes of whole records that can be read. A loss is reported after what came before it. */
unsigned int ksem_watcher_ready(struct ksem_watcher *watcher)
{
	static const struct ksem_event no_labels;
	unsigned int ready;

	spin_lock(&watcher->lock);
	if (watcher->lost && !ksem_watcher_used(watcher)) {
		struct ksem_draft draft = {
			.record = { .event = KSEM_EVENT_LOST, .lost = watcher->lost },
			.text = { "", "", "" },
			.event = &no_labels,
		};

		ksem_draft_measure(&draft);
		ksem_draft_write(&draft, &watcher->ring);
		watcher->lost = 0;
	}
	ready = ksem_watcher_used(watcher);
	spin_unlock(&watcher->lock);
	return ready;
}

void ksem_watch_event(struct ksem_sem *sem, const struct ksem_event *event)
{
	const struct ksem_hold *hold = event->hold;
	struct ksem_draft draft = {
		.record = {
			.event = event->type,
			.duration_ns = event->duration_ns,
			.flags = event->flags,
			.permits = event->permits,
			.need = event->need,
			.held = sem->held,
			.waiters = sem->nr_waiters,
		},
		.text = { sem->name, "", "" },
		.event = event,
	};
	struct ksem_watcher *watcher;
	char comm[TASK_COMM_LEN];

	if (hold) {
		draft.record.id = hold->id;
		draft.record.flags |= hold->flags | (hold->holder->driver ? KSEM_WHO_DRIVER : 0);
		draft.text[1] = hold->holder->driver ?: hold->holder->comm;
		draft.text[2] = hold->note ?: "";
		draft.pid = hold->holder->pid;
		draft.uid = hold->holder->uid;
	} else {
		get_task_comm(comm, current);
		draft.text[1] = comm;
		draft.pid = task_tgid(current);
		draft.uid = current_uid();
	}
	ksem_draft_measure(&draft);

	if (sem->options)
		hlist_for_each_entry(watcher, &sem->options->watchers, node)
			ksem_watcher_add(watcher, &draft);
	rcu_read_lock();
	hlist_for_each_entry_rcu(watcher, &ksem_all_watchers, node)
		if (ksem_watcher_may_read(watcher, sem))
			ksem_watcher_add(watcher, &draft);
	rcu_read_unlock();
}
