#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A pool of four devices of one driver, and a client that probes them as GPU libraries do.
# shellcheck disable=SC2016,SC2317 # inner shells expand their own variables; run_tests calls these

# shellcheck source=selftests/module/gate/lib.sh
. "$(dirname "$0")/../../module/gate/lib.sh"

# It opens every node, skips those that give EPERM or ENOENT, and aborts on any other error. Then
# it opens again those that it found, names them, and keeps them until its input ends.
PROBE='import errno, os, sys
def usable(node):
	try:
		os.close(os.open(node, os.O_RDWR | os.O_NONBLOCK))
		return True
	except OSError as error:
		if error.errno not in (errno.EPERM, errno.ENOENT):
			raise
found = [n for n in range(8) if usable(f"/dev/video{n}")]
for n in found:
	os.open(f"/dev/video{n}", os.O_RDWR)
print("found", *found, flush=True)
sys.stdin.read()'

probe_and_stay() {
	become $BOB /usr/bin/python3 -Sc "$PROBE" <>"$scratch/never"
}

test_each_gets_its_own_devices_and_a_monitor_sees_all() {
	local n holder probers=()

	driver vivid n_devs=4 node_types=1,1,1,1
	ok ksem create "$S" --slots 0,1,2,3 --mode 0666
	for n in 0 1 2 3; do
		ok chmod 666 /dev/video$n
		ok ksem gate add "$S-$n" "$S" /dev/video$n --slot $n --pass v4l2-ctl
	done
	prints 'found 1 3' as $ALICE ksem run --slot 1,3 "$S:2" /usr/bin/python3 -Sc "$PROBE"

	hold --no-fork --slot 0,2 "$S:2"
	holder=$job
	for n in 1 3; do
		start probe_and_stay
		probers+=("$job")
		await grep -qx "found $n" "$job.log"
	done
	start probe_and_stay
	await_counts "$S" 4 1
	ok as $ALICE v4l2-ctl --list-devices
	contains "$out" /dev/video{0..3}

	stop "${probers[1]}"
	await grep -qx 'found 3' "$job.log"
	stop "$holder"
	await_counts "$S" 2 0
}

run_tests "$@"
