# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2034,SC2154 # lib.sh sets $job, and the tests read the rest
#
# For the tests of a job's processes. Source it after lib.sh.

# Starts a worker in a session of its own, as torchrun does. It has the witness device open.
DETACH='setsid sh -c "echo \$\$ >worker; exec sleep infinity" 3</dev/ksem-witness &'
# The same, but deaf to TERM.
DETACH_DEAF="(trap '' TERM; $DETACH wait) &"

# pool CREATE_ARGUMENT..: $S stands for the witness device, which takes one user at a time.
pool() {
	echo 1 >/sys/module/ksem_witness/parameters/capacity
	ok ksem create "$S" --limit 1 --mode 0666 "$@"
}

has_ended() {
	local stat

	! read -r stat 2>/dev/null <"/proc/$1/stat" || [[ $stat = *') Z '* ]]
}

# pid_in FILE: waits for a job to write a pid there, and sets the variable FILE to it.
pid_in() {
	await test -s "$1"
	slurp "$1" "$1"
}

# launch SCRIPT RUN_ARGUMENT..: Alice's job, in a process group of its own, until its $worker
# sleeps. $front is its ksem, and $command its shell.
launch() {
	rm -f worker command
	start become "$ALICE" setsid env --default-signal ksem run "${@:2}" sh -c "echo \$\$ >command; $1"
	front=$job
	pid_in command
	pid_in worker
	admitted "$worker"
}

# follow: queues a next job that fails unless the device is free.
follow() {
	start exec ksem run "$S" sh -c ': </dev/ksem-witness'
	next=$job
	await_counts "$S" 1 1
}

# hold_id: sets $id to that of the oldest hold of $S.
hold_id() {
	ok ksem who -rno id "$S"
	id=${out%%$'\n'*}
}
