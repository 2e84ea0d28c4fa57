# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the tests read the variables set here
#
# For tests written in bash. Source this, define functions named test_*, and
# call run_tests. Each runs in a subshell, in an empty directory that anyone may
# write to, and ends at its first failed check. $S is a name of its own; every
# semaphore and gate whose name starts with $S is removed afterwards, and every
# process from `start` is killed.

# shellcheck source=/dev/null
. "$KSEM_KSELFTEST/kselftest/ktap_helpers.sh"

PATIENCE=${KSEM_TEST_PATIENCE:-60} # seconds before a condition is given up on
ALICE=61001 BOB=61002 CAROL=61003 TEAM=61100 # ids that need no account

SLEEP=$(command -v sleep)
out='' err='' status=''
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
# Other users may be unable to reach the checkout.
install -D "$(command -v ksem)" "$scratch/bin/ksem"
export PATH=$scratch/bin:$PATH LC_ALL=C
unset KSEM_SLOTS KSEM_HELD
mkfifo "$scratch/never"

fail() {
	local text="$*" frame=0

	while [[ ${FUNCNAME[frame + 1]:-test_} != test_* ]]; do frame=$((frame + 1)); done
	echo "# ${BASH_SOURCE[frame + 1]##*/}:${BASH_LINENO[frame]}: ${text//$'\n'/$'\n'# }"
	exit 1
}

# slurp VARIABLE FILE: like VARIABLE=$(<FILE), without a fork.
slurp() {
	local -n slurped=$1

	IFS= read -rd '' slurped <"$2"
	slurped=${slurped%$'\n'}
}

# capture COMMAND..: sets $status, $out and $err.
capture() {
	# In a subshell, or what bash says of its killed jobs would be captured too.
	("$@") >"$scratch/out" 2>"$scratch/err"
	status=$?
	slurp out "$scratch/out"
	slurp err "$scratch/err"
}

# expect STATUS COMMAND..
expect() {
	capture "${@:2}"
	[ "$status" = "$1" ] || fail "'${*:2}' gave status $status, not $1: $err"
}

# ok COMMAND..: succeeds with nothing on standard error.
ok() {
	expect 0 "$@"
	[ -z "$err" ] || fail "'$*' complained: $err"
}

# equal GOT WANTED
equal() {
	[ "$1" = "$2" ] || fail "got '$1', not '$2'"
}

# contains TEXT PART..
contains() {
	local part

	for part in "${@:2}"; do
		[[ $1 = *"$part"* ]] || fail "no '$part' in '$1'"
	done
}

# prints TEXT COMMAND..
prints() {
	ok "${@:2}"
	equal "$out" "$1"
}

# refuses STATUS PART COMMAND..: prints nothing but a message that has PART in it.
refuses() {
	expect "$1" "${@:3}"
	contains "$err" "$2"
	equal "$out" ''
}

# nap SECONDS: sleep without a fork.
nap() {
	read -rt "$1" <>"$scratch/never" || :
}

# await COMMAND..: until it succeeds.
await() {
	local deadline=$((SECONDS + PATIENCE))

	until "$@"; do
		[ $SECONDS -lt $deadline ] || fail "'$*' never came true; last output: $out"
		nap 0.03
	done
}

# shows NAME COLUMNS VALUES: check a row of `ksem list`.
shows() {
	prints "$3" ksem list -rno "$2" "$1"
}

counts_are() {
	capture ksem list -rno held,waiters "$1"
	[ "$out" = "$2 $3" ]
}

# await_counts NAME HELD WAITERS
await_counts() {
	await counts_are "$@"
}

# as UID[:GROUP] COMMAND..: with UID as its gid too, and GROUP as a further one.
as() {
	(become "$@")
}

# become: the same, replacing the shell. For `start`.
become() {
	exec setpriv --reuid "${1%:*}" --regid "${1%:*}" --groups "${1#*:}" "${@:2}"
}

# start COMMAND..: in the background. Sets $job; its output goes to the file $job.log.
# COMMAND begins with `exec` or `become`, so that $job is the program itself.
start() {
	{
		exec &>"$BASHPID.log"
		"$@"
	} &
	job=$!
}

# is_named PID NAME
is_named() {
	local name

	read -r name 2>/dev/null <"/proc/$1/comm" && [ "$name" = "$2" ]
}

# is_watching PID: it waits for its next event. On Linux 5.10, wchan would not tell.
is_watching() {
	[[ $(<"/proc/$1/stack") = *poll* ]]
}

is_gone() {
	[ ! -e "/proc/$1" ]
}

# finish PID STATUS: wait for a job. Sets $out to its output.
finish() {
	await is_gone "$1"
	wait "$1"
	status=$?
	slurp out "$1.log"
	[ "$status" = "$2" ] || fail "job $1 gave status $status, not $2: $out"
} 2>/dev/null

# stop PID..: kill jobs and wait for them.
stop() {
	kill -KILL "$@"
	wait "$@"
} 2>/dev/null

# queue RUN_ARGUMENT..: start a job that holds until it is killed.
queue() {
	start exec ksem run --no-fork "$@" sleep infinity
}

# A waiting run has its job's name already.
is_sleep() {
	[ "/proc/$1/exe" -ef "$SLEEP" ]
}

# admitted PID: wait until a job from `queue` has its permits.
admitted() {
	await is_sleep "$1"
}

# hold RUN_ARGUMENT..
hold() {
	queue "$@"
	admitted "$job"
}

# node NAME: a device for a gate to cover, as /dev/NAME. NAME starts with $S.
node() {
	ok mknod -m 666 "/dev/$1" c 1 3
}

# id_of NAME PID: sets $id.
id_of() {
	local pid

	ok ksem who -rno id,pid "$1"
	while read -r id pid; do
		[ "$pid" != "$2" ] || return 0
	done <<<"$out"
	fail "$2 is not among: $out"
}

end_jobs() {
	jobs -pr >"$scratch/jobs"
	mapfile -t running <"$scratch/jobs"
	[ ${#running[@]} = 0 ] || stop "${running[@]}"
}

remove_leftovers() {
	local name gated

	capture ksem list -rno name,gated
	while read -r name gated; do
		[[ $name = "$S"* ]] || continue
		[ "$gated" = no ] || ksem gate list -rno gate,name |
			sed -n "s/ $name\$//p" | xargs -rn 1 ksem gate remove
		ksem remove --force "$name" 2>/dev/null
	done <<<"$out"
	! compgen -G "/dev/$S*" >/dev/null || rm -f "/dev/$S"*
}

# run_tests [NAME..]: those named, or all in the order of the file.
run_tests() {
	local tests=("$@") test

	[ $# -gt 0 ] || mapfile -t tests < <(sed -n 's/^test_\([a-z0-9_]*\)() .*/\1/p' "$0")
	ktap_print_header
	ktap_set_plan ${#tests[@]}
	for test in "${tests[@]}"; do
		S=t$$-${KTAP_TESTNO}x
		if (
			trap end_jobs EXIT
			mkdir -m 777 "$scratch/$S" && cd "$scratch/$S" || exit
			declare -F "test_$test" >/dev/null || exit
			"test_$test"
			exit 0
		); then ktap_test_pass "$test"; else ktap_test_fail "$test"; fi
		remove_leftovers
	done
	ktap_finished
}
