/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_GATE_JOB_H
#define _KSEM_GATE_JOB_H

#include "gate/types.h"

/**
 * struct ksem_job - what tells which permits the current task's open may share
 * @gate: the gate that it opens
 * @label: the label that those permits must carry, or "" for any
 * @inherited: the share of an open that it has inherited, of which it is a sharer; or NULL
 * @session: if the gate counts sessions, its session; a reference
 * @uid: its real uid
 * @has_others: it has permits, but not on @label
 */
struct ksem_job {
	const struct ksem_gate *gate;
	const char *label;
	struct ksem_share *inherited;
	struct pid *session;
	kuid_t uid;
	bool has_others;
};

void ksem_job_begin(struct ksem_job *job, const struct ksem_gate *gate,
		    const struct ksem_route *route, const struct file *file);
void ksem_job_end(struct ksem_job *job);
struct ksem_share *ksem_job_join(struct ksem_job *job, struct ksem_holder *own,
				 struct ksem_share **spare);
void ksem_job_admitted(const struct ksem_job *job, struct ksem_share *share);
void ksem_job_restart_all(struct ksem_sem *sem, const struct ksem_gate *gate);

#endif /* _KSEM_GATE_JOB_H */
