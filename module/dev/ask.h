/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KSEM_ASK_H
#define _KSEM_ASK_H

#include "core/request.h"
#include "dev/args.h"

/**
 * struct ksem_user_ask - a struct ksem_ioc_acquire_v2, checked and copied in
 * @ask: what it asks for
 * @pid: the process that is to hold the permits; a reference
 * @grant: where the labels go
 */
struct ksem_user_ask {
	struct ksem_ask ask;
	struct pid *pid;
	struct ksem_ioc_grant grant;
};

int ksem_ask_check_grant(const struct ksem_ioc_grant *grant, u32 permits);
int ksem_ask_read(struct ksem_user_ask *user_ask, const struct ksem_call *call, u32 allowed);
void ksem_ask_free(struct ksem_user_ask *user_ask);

#endif /* _KSEM_ASK_H */
