#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The search finds races that are planted in a copy of the sources, and its schedules replay.

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../../lib/command.sh"

# plant FILE SED_SCRIPT: build ./objects/explore_test with that change.
plant() {
	tar -C "$KSEM_TOP" -c module userspace/lib selftests/host/interleave | tar -x
	cp -a "$KSEM_TOP/build/selftests/host/interleave" objects
	sed -i "$2" "$1"
	# Make does not know what the copies include.
	touch userspace/lib/acquire.c
	cmp -s "$1" "$KSEM_TOP/$1" && fail "the change no longer applies to $1"
	expect 0 env -u MAKEFLAGS make -s -C "$KSEM_TOP" INTERLEAVE="$PWD/objects" \
		INTERLEAVE_TOP="$PWD" "$PWD/objects/explore_test"
}

# finds SCENARIO FAILURE
finds() {
	local schedule

	expect 1 objects/explore_test 2 "$1"
	contains "$out" "# failure: $2"
	schedule=$(sed -n 's/^# schedule: //p' <<<"$out")
	expect 1 objects/explore_test replay "$1" "$schedule"
	contains "$out" "# failure: $2" "# schedule: $schedule" 'lock at '
}

test_a_wake_up_is_lost_to_another_sleeper() {
	plant module/core/count.c 's/if (downed && !sleeper->owed/& \&\& false/'
	finds mutex/none/1/stock 'a task sleeps though its request is decided'
}

test_an_exit_wakes_nobody() {
	plant module/core/pending.c 's/^\tif (sleeper)$/\tif (false)/'
	finds exits/none/1/stock 'a task sleeps beside a permit that it may have'
}

test_a_recall_is_not_atomic() {
	plant module/options/cache.c 's/word = atomic64_xchg(.*/atomic64_t *at = page + cache->offset;\
		u64 old = atomic_read(at); atomic_set(at, word); word = old;/'
	finds cached/recall/1/stock 'a permit is in use that the module does not count'
}

test_the_fast_path_is_not_atomic() {
	plant userspace/lib/word.h 's/atomic_compare_exchange_weak_explicit(word, &old, sum, order,/\
		(STEP_ON_WORD(word, "write word"), *word = sum, true ||/'
	finds cached/recall/1/stock 'a permit is in use that the module does not count'
}

test_the_last_sleeper_leaves_a_hand_off_behind() {
	plant module/core/count.c 's/^\t\tdown(&count->sem);/\t\tdown_trylock(\&count->sem);/'
	finds mutex/signal/1/stock 'the struct semaphore has'
}

test_a_wake_up_passes_for_a_signal() {
	plant module/core/request.c '/^static noinline bool ksem_sleep_signalled/,/^}/ { /wake_lock/d }'
	finds urgent/none/1/stock 'a call is interrupted by nothing'
}

test_anothers_notification_is_cleared() {
	plant module/core/request.c 's/recalc_sigpending();/& current->TIF_NOTIFY_SIGNAL = false;/'
	finds exits/notify/1/stock "another's notification is lost"
}

test_a_write_slips_past_the_unlock() {
	plant module/core/count.c '/^\tcount->unsent = false;/d; s/^\tup(&count->sem);/count->unsent = false; &/'
	finds mutex/none/1/stock ''
}

test_a_newcomer_passes_the_queue() {
	plant module/core/queue.c 's/!sem->plain || sem->nr_waiters ||/!sem->plain ||/'
	finds weights/none/1/stock 'a request has passed an earlier one'
}

test_a_recall_does_not_wait_for_the_timer_of_a_turn() {
	plant module/options/turn.c 's/hrtimer_cancel(/if (!turn->timer.ringing) &/'
	finds turns/recall/1/stock ''
}

test_an_abandoned_turn_wakes_nobody() {
	plant module/options/turn.c 's/ksem_pending_wake_sleeper(sem, NULL)/true/'
	finds abandon/none/1/stock 'a turn has no end'
}

run_tests "$@"
