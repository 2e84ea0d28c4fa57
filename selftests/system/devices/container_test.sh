#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A container of podman's that has a gated node, and nothing of ksem.
# shellcheck disable=SC2016,SC2317 # inner shells expand their own variables; run_tests calls these

# shellcheck source=selftests/module/gate/lib.sh
. "$(dirname "$0")/../../module/gate/lib.sh"

# contained OPTION..: it writes to the device. Nothing here has a network or an image.
contained() {
	exec podman --root "$PWD/root" --runroot "$PWD/run" --tmpdir "$PWD/tmp" --storage-driver vfs \
		--cgroup-manager cgroupfs --events-backend none --runtime crun run --rm --network none \
		--log-driver none --security-opt apparmor=unconfined --user $ALICE "$@" \
		--rootfs "$PWD/rootfs" /busybox sh -c "echo $S >/dev/modem"
}

test_a_bind_mount_brings_the_gate() {
	local holder

	install -D "$(command -v busybox)" rootfs/busybox
	witness_reset 1
	gate 1 $WITNESS
	hold --no-fork "$S"
	holder=$job
	start contained -v $WITNESS:/dev/modem --device-cgroup-rule "c $(stat -c %Hr:%Lr $WITNESS) rw"
	await_counts "$S" 1 1
	witness_saw 0
	stop "$holder"
	finish "$job" 0
	prints "$S" head -c ${#S} $WITNESS
}

run_tests "$@"
