// SPDX-License-Identifier: GPL-2.0-only
/*
 * Only a way of compiling. An acquire and a release pass through some thirty small functions in
 * the files below, and the calls cost a quarter of the module's work. Built as one, they can be
 * inlined. Each file still reads, and compiles, by itself.
 */
#include "dev/dev.h"
#include "options/labels.h"

/* All that these call in the files below is inlined.. */
noinline __flatten typeof(ksem_down) ksem_down;
noinline __flatten typeof(ksem_up) ksem_up;
noinline __flatten typeof(ksem_ioctl_acquire) ksem_ioctl_acquire;
noinline __flatten typeof(ksem_request_acquire) ksem_request_acquire;
noinline __flatten typeof(__ksem_queue_advance) __ksem_queue_advance;

/* ..but for what is rare. */
noinline typeof(__ksem_catch_up) __ksem_catch_up;
noinline typeof(ksem_holder_add) ksem_holder_add;
noinline typeof(ksem_holder_free) ksem_holder_free;
noinline typeof(ksem_queue_end) ksem_queue_end;
noinline typeof(ksem_options_need) ksem_options_need;
noinline typeof(ksem_options_release) ksem_options_release;
noinline typeof(ksem_options_use_policy) ksem_options_use_policy;
noinline typeof(__ksem_options_clear) __ksem_options_clear;
noinline typeof(__ksem_options_dequeue) __ksem_options_dequeue;
noinline typeof(__ksem_options_finish) __ksem_options_finish;
noinline typeof(__ksem_options_merge) __ksem_options_merge;
noinline typeof(__ksem_options_next) __ksem_options_next;
noinline typeof(ksem_uses_prepare) ksem_uses_prepare;
noinline typeof(ksem_uses_prepare_merge) ksem_uses_prepare_merge;
noinline typeof(ksem_group_look_up) ksem_group_look_up;
noinline typeof(ksem_group_prune) ksem_group_prune;
noinline typeof(ksem_policy_add) ksem_policy_add;
noinline typeof(ksem_policy_user_changed) ksem_policy_user_changed;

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
