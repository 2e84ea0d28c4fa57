#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A job is all its processes.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own variables; job.sh sets ours

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"
# shellcheck source=selftests/command/job.sh
. "$(dirname "$0")/job.sh"

test_a_signal_ends_the_whole_job_before_the_next_enters() {
	local how signal target

	pool
	for how in 'TERM $front' 'KILL $front' 'INT -$front' 'KILL -$front' 'SEGV $command'; do
		read -r signal target <<<"$how"
		launch "$DETACH wait" "$S"
		follow
		eval "kill -$signal -- $target"
		finish "$next" 0
		finish "$front" $((128 + $(kill -l "$signal")))
	done 2>/dev/null
}

test_the_front_takes_over_from_a_killed_supervisor() {
	local supervisor

	pool
	start become "$ALICE" sh -c 'sleep infinity & echo $! >stranger; exec "$@"' - \
		ksem run "$S" sh -c "echo \$PPID >supervisor; $DETACH wait"
	front=$job
	pid_in worker
	pid_in supervisor
	pid_in stranger
	follow
	kill -KILL "$supervisor"
	finish "$next" 0
	finish "$front" 137
	is_sleep "$stranger" || fail 'a child from before the job was killed'
	kill "$stranger"
}

# As by kill -9 $(pidof ksem). Stopping them first leaves neither a chance to act.
test_a_job_ends_although_all_of_ksem_is_killed() {
	local supervisor witness

	pool
	ok ksem create "$S.other" --limit 1 --mode 0666
	launch "echo \$PPID >supervisor; $DETACH wait" "$S.other,$S"
	pid_in supervisor
	await eval 'witness=$(pgrep -P "$supervisor" -x "[(]witness[)]")'
	follow
	kill -STOP "$front" "$supervisor"
	kill -KILL "$front" "$supervisor" "$witness"
	finish "$next" 0
	has_ended "$worker" || fail 'the worker lives'
	await_counts "$S.other" 0 0
} 2>/dev/null

test_what_ignores_term_gets_kill_after_the_grace() {
	pool
	launch "$DETACH_DEAF wait" --grace 200ms "$S"
	kill -TERM "$front"
	finish "$front" 143
	is_gone "$worker" || fail 'the worker lives'
}

test_a_trap_may_use_the_jobs_helpers() {
	pool
	mkfifo -m 666 ask answer
	launch "(read -r _ <ask; echo saved >answer) &
		trap 'echo >ask; cat answer; exit 3' TERM; $DETACH wait" "$S"
	kill -TERM "$front"
	finish "$front" 3
	equal "$out" saved
	is_gone "$worker" || fail 'the worker lives'
}

# The worker's TERM shows that the supervisor has been through all the job's processes.
test_a_helper_gets_the_groups_term_only_once() {
	pool
	mkfifo -m 666 go
	launch "sh -c 'trap \"echo TERM\" TERM; trap \"\" PIPE; : >ready; until read -r _ <go; do :; done' 2>&- &
		$DETACH wait" "$S"
	await test -e ready
	kill -TERM -- -"$front"
	await is_gone "$worker"
	echo >go
	finish "$front" 143
	equal "$out" TERM
}

test_pkill_reaches_the_command_once() {
	local pattern

	pool
	for pattern in "-f marker$S" "-f ksem.run.$S" '-x ksem'; do
		launch "trap 'echo TERM; : >got' TERM; trap exit WINCH; $DETACH while :; do wait; done # marker$S" "$S"
		# shellcheck disable=SC2086 # two words
		ok pkill -s "$front" $pattern
		await test -e got
		rm got
		kill -WINCH "$front"
		await is_gone "$front"
		equal "$(<"$front.log")" TERM
	done
}

test_leftovers_keep_the_permit_but_not_the_caller() {
	local how

	pool
	for how in 'exit 7:7' 'kill -HUP $$:129' 'kill -PIPE $$:141'; do
		# The substitution ends only when nothing has its pipe open.
		worker=$(as "$ALICE" env --default-signal ksem run "$S" sh -c \
			"sleep infinity </dev/ksem-witness >&- & echo \$!; ${how%:*}") 2>/dev/null
		equal $? "${how#*:}"
		admitted "$worker"
		prints 'holding sh' ksem who -rno state,command "$S"
		follow
		kill "$worker"
		finish "$next" 0
	done
}

test_a_daemon_does_not_keep_the_permit() {
	pool
	mkfifo -m 666 go
	launch "$DETACH" "$S"
	finish "$front" 0
	await_counts "$S" 0 0
	is_sleep "$worker" || fail 'the daemon has gone'
	kill "$worker"

	ok ksem run "$S" sh -c '(read -r _ <go; exec setsid sleep infinity) & echo $!'
	worker=$out
	shows "$S" held 1
	echo >go
	await_counts "$S" 0 0
	kill "$worker"
}

test_tree_waits_for_daemons() {
	pool
	launch "$DETACH exit 7" --tree "$S"
	await is_gone "$command"
	follow
	kill "$worker"
	finish "$front" 7
	finish "$next" 0

	launch "$DETACH" --tree "$S"
	await is_gone "$command"
	kill -TERM "$front"
	finish "$front" 0
	is_gone "$worker" || fail 'the worker lives'
}

test_a_time_limit_does_not_imply_tree() {
	pool --max-hold 1d
	launch "$DETACH" "$S"
	finish "$front" 0
	await_counts "$S" 0 0
	kill "$worker"
}

test_an_ignored_interrupt_dooms_nothing() {
	pool
	start exec env --ignore-signal=INT ksem run "$S" sh -c "trap 'exit 0' WINCH; $DETACH wait"
	pid_in worker
	admitted "$worker"
	kill -INT "$job"
	kill -WINCH "$job"
	finish "$job" 0
	is_sleep "$worker" || fail 'the daemon has gone'
	kill "$worker"
}

test_an_interrupt_stops_the_job_only_if_the_command_soon_ends() {
	local script="trap : INT; trap ': >got' URG; trap 'exit 0' WINCH; $DETACH while :; do wait; done"

	pool
	launch "$script" --grace 1d "$S"
	kill -INT -- -"$front"
	kill -WINCH "$front"
	finish "$front" 0
	is_gone "$worker" || fail 'the worker lives'

	launch "$script" --grace 0 "$S"
	kill -INT -- -"$front"
	kill -URG "$front"
	await test -e got
	nap 2.1
	kill -WINCH "$front"
	finish "$front" 0
	is_sleep "$worker" || fail 'the daemon has gone'
	kill "$worker"
}

test_a_successor_does_not_wait_for_itself() {
	local form

	ok ksem create "$S" --limit 1 --mode 0622
	for form in '$next &' '($next; :) &' '$next | cat &'; do
		next="ksem run $S touch ran" expect 0 as "$ALICE" ksem run "$S" sh -c "$form"
		await test -e ran
		rm ran
	done
	ok ksem set "$S" --mode 0666
	expect 0 as "$ALICE" ksem run --tree "$S" sh -c 'ksem run "$1" touch ran &' - "$S"
	await test -e ran
}

test_a_successor_waits_for_the_other_leftovers() {
	pool
	expect 0 ksem run "$S" sh -c 'sleep infinity </dev/ksem-witness & echo $!
		ksem run "$1" sh -c "true </dev/ksem-witness && : >ran" &' - "$S"
	worker=$out
	await_counts "$S" 1 1
	kill "$worker"
	await test -e ran
}

test_a_successor_that_starts_needs_only_its_own_permit() {
	ok ksem create "$S" --limit 2
	ok ksem run "$S" sh -c 'ksem run "$1" sh -c "echo \$\$ >worker; exec sleep infinity" &' - "$S"
	pid_in worker
	await_counts "$S" 1 0
	kill "$worker"
}

test_background_returns_once_the_job_runs() {
	ok ksem create "$S" --limit 2 --mode 0666
	mkfifo -m 666 go
	start become "$ALICE" sh -c \
		'for n in 1 2 3 4; do ksem run --background "$1" sh -c "read -r _ <>go; : >ran$n"; done' - "$S"
	await_counts "$S" 2 1
	exec 3<>go
	printf '\n\n\n\n' >&3
	finish "$job" 0
	ok ksem wait "$S"
	ok ls ran1 ran2 ran3 ran4
	refuses 127 'cannot run' ksem run --background "$S" no-such-command
	shows "$S" held 0
}

test_a_background_job_ends_as_a_whole() {
	pool
	launch "$DETACH wait" --background "$S"
	finish "$front" 0
	prints "$command" ksem who -rno pid "$S"
	follow
	kill "$command"
	finish "$next" 0
}

test_a_waiting_job_is_one_process() {
	ok ksem create "$S" --limit 0
	start exec ksem run "$S" true
	await_counts "$S" 0 1
	expect 1 pgrep -P "$job"
}

test_a_stopped_bystander_gets_no_hangup() {
	prints survived setsid -w bash -c 'sleep 1000 & kill -STOP $!
		until [[ $(</proc/$!/stat) = *") T "* ]]; do :; done
		ksem run --tree --limit 1 "$1" sleep 0.1; ksem run --limit 1 "$1" true
		echo survived; disown; kill -KILL $!' - "$S"
}

test_the_command_inherits_signal_settings() {
	local settings=(grep -E '^Sig(Blk|Ign)' /proc/self/status)

	ok env --ignore-signal=CHLD --block-signal=USR2 "${settings[@]}"
	prints "$out" env --ignore-signal=CHLD --block-signal=USR2 \
		ksem run --limit 1 "$S" "${settings[@]}"
	expect 5 env --ignore-signal=CHLD ksem run --limit 1 "$S" sh -c 'exit 5'
}

test_as_the_first_process_of_a_container() {
	local how signal init

	pool
	for how in 'TERM --mount-proc' 'KILL --mount-proc' 'TERM --ipc'; do
		signal=${how% *}
		rm -f worker
		start exec unshare --pid --fork "${how#* }" ksem run "$S" sh -c \
			"trap 'exit 4' TERM; $DETACH wait"
		front=$job
		pid_in worker
		follow
		init=$(pgrep -P "$front")
		kill -"$signal" "$init"
		finish "$next" 0
		[ "$signal" = KILL ] || finish "$front" 4
	done 2>/dev/null
}

# A real manager, though a user's one. It takes notifications only from a unit's main process.
test_as_the_main_process_of_a_service() {
	export XDG_RUNTIME_DIR=$PWD/run SYSTEMD_UNIT_PATH=$PWD/units SYSTEMD_GENERATOR_PATH=/nonexistent
	local manager

	pool
	mkdir run units
	printf '[Unit]\nDefaultDependencies=no\nWants=job.socket\n' >units/default.target
	printf '[Unit]\nDefaultDependencies=no\n[Socket]\nListenStream=%s/socket\n' "$PWD" \
		>units/job.socket
	cat >units/job.service <<-EOF
		[Unit]
		DefaultDependencies=no
		[Service]
		Type=notify
		WorkingDirectory=$PWD
		StandardOutput=file:$PWD/said
		ExecStart=$(command -v ksem) run $S sh script
	EOF
	cat >script <<-EOF
		[ "\$LISTEN_PID" != \$\$ ] || [ ! -S /proc/\$\$/fd/3 ] || echo socket
		trap 'echo TERM; : >got' TERM; trap 'kill -KILL \$!; exit 6' WINCH
		$DETACH
		systemd-notify --ready
		(trap '' TERM; exec sleep infinity) &
		while :; do wait; done
	EOF
	mkdir "/sys/fs/cgroup/$S"
	start exec unshare --mount sh -c 'mount -t tmpfs none /run && mkdir -p /run/systemd/system &&
		echo $$ >"/sys/fs/cgroup/$1/cgroup.procs" &&
		exec /lib/systemd/systemd --user --log-target=console' - "$S"
	manager=$job
	await eval 'slurp out "$manager.log"; test -S socket'
	ok systemctl --user start job
	pid_in worker
	follow
	ok systemctl --user stop --no-block job
	await test -e got
	ok systemctl --user kill --kill-whom=main --signal=WINCH job
	finish "$next" 0
	await eval 'capture systemctl --user show -P ExecMainStatus job; [ "$out" = 6 ]'
	equal "$(<said)" $'socket\nTERM'
	stop "$manager"
	find "/sys/fs/cgroup/$S" -depth -type d -delete
}

test_an_orphan_passes_its_jobs_gate() {
	node "$S"
	pool
	ok ksem gate add "$S" "$S" "/dev/$S" --block never
	mkfifo -m 666 go
	ok as "$ALICE" ksem run "$S" sh -c '(read -r _ <go; cat "$1"; echo $? >got) &' - "/dev/$S"
	echo >go
	pid_in got
	equal "$got" 0
}

test_inherit_boosts_the_command() {
	capture ksem create "$S" --limit 1 --mode 0666 --inherit
	# Some kernels cannot do it.
	[ "$status" = 0 ] || { contains "$err" inherit; return; }
	launch 'echo $$ >worker; exec sleep infinity' "$S"
	start exec chrt -f 50 ksem run "$S" true
	await eval 'capture ps -o rtprio= -p "$command"; [[ $out = *50 ]]'
	ok ps -o cls= -p "$front"
	contains "$out" TS
}

run_tests "$@"
