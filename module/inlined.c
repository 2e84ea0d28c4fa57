// SPDX-License-Identifier: GPL-2.0-only
/*
 * Only a way of compiling. An acquire and a release pass through some thirty small functions in
 * the files below, and the calls cost a quarter of the module's work. Built as one, they can be
 * inlined. Each file still reads, and compiles, by itself.
 */
#include "dev/dev.h"
#include "options/labels.h"

#define KSEM_OUT_OF_LINE(function)	noinline typeof(function) function
#define KSEM_FLAT(function)		KSEM_OUT_OF_LINE(function) __flatten

/* All that these call in the files below is inlined.. */
KSEM_FLAT(ksem_down);
KSEM_FLAT(ksem_up);
KSEM_FLAT(ksem_ioctl_acquire);
KSEM_FLAT(ksem_request_acquire);
KSEM_FLAT(ksem_queue_advance);

/* ..but for what is rare. */
KSEM_OUT_OF_LINE(__ksem_catch_up);
KSEM_OUT_OF_LINE(ksem_holder_add);
KSEM_OUT_OF_LINE(ksem_holder_free);
KSEM_OUT_OF_LINE(ksem_queue_end);
KSEM_OUT_OF_LINE(ksem_options_need);
KSEM_OUT_OF_LINE(ksem_options_release);
KSEM_OUT_OF_LINE(ksem_options_use_policy);
KSEM_OUT_OF_LINE(__ksem_options_clear);
KSEM_OUT_OF_LINE(__ksem_options_dequeue);
KSEM_OUT_OF_LINE(__ksem_options_finish);
KSEM_OUT_OF_LINE(__ksem_options_merge);
KSEM_OUT_OF_LINE(__ksem_options_next);
KSEM_OUT_OF_LINE(ksem_uses_prepare);
KSEM_OUT_OF_LINE(ksem_uses_prepare_merge);
KSEM_OUT_OF_LINE(ksem_group_look_up);
KSEM_OUT_OF_LINE(ksem_group_prune);
KSEM_OUT_OF_LINE(ksem_policy_add);
KSEM_OUT_OF_LINE(ksem_policy_user_changed);

#include "core/count.c"
#include "core/hold.c"
#include "core/holder.c"
#include "core/queue.c"
#include "core/request.c"
#include "core/sem.c"
#include "dev/acquire.c"
#include "dev/args.c"
#include "dev/ask.c"
#include "options/labels.c"
#include "options/options.c"
#include "policy/policy.c"
#include "policy/slots.c"
