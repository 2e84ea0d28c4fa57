# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the tests read the variables set here
#
# What the gate's shell tests add to the command's.

# shellcheck source=selftests/lib/command.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../lib/command.sh"

WITNESS=/dev/ksem-witness
PARAMETERS=/sys/module/ksem_witness/parameters

# gate LIMIT DEVICE [OPTION..]: a semaphore and a gate named $S. Sets $G to the node.
gate() {
	G=$2
	ok ksem create "$S" --limit "$1" --mode 0666
	ok ksem gate add "$S" "$S" "${@:2}"
}

# own_node ORIGINAL: sets $node to a second node of that device, which goes with the test.
own_node() {
	node=/dev/$S
	ok cp -a "$1" "$node"
	ok chmod 666 "$node"
	trap 'end_jobs; ksem gate remove "$S" 2>/dev/null; rm -f "$node"' EXIT
}

# driver MODULE [PARAMETER..]
driver() {
	ok modprobe -d "$KSEM_KERNEL_DIR/root" "$@"
}

# skip_all REASON
skip_all() {
	ktap_print_header
	ktap_set_plan 1
	ktap_test_skip "$1"
	ktap_finished
}

# witness_reset CAPACITY
witness_reset() {
	await witness_has users 0
	echo "$1" >$PARAMETERS/capacity
	echo 20 >$PARAMETERS/close_ms
	echo 1 >$PARAMETERS/plugged
	echo 0 >$PARAMETERS/peak
	echo 0 >$PARAMETERS/refused
}

# witness_has PARAMETER VALUE
witness_has() {
	slurp out "$PARAMETERS/$1"
	[ "$out" = "$2" ]
}

# witness_saw PEAK: and refused nobody.
witness_saw() {
	witness_has peak "$1" || fail "the driver saw $out users at once, not $1"
	witness_has refused 0 || fail "the driver refused $out opens"
}
