#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Each example runs without privileges, passes its own checks and cleans up.
# shellcheck source=selftests/lib/expect.sh
. "$(dirname "$0")/../lib/expect.sh"

declare -A outputs=(
	[backpressure]="100 items passed in order through a ring of 4"
	[event_loop]="first: timer
first: socket
first: encoder
first: @(gpu?both*encoder|encoder?both*gpu) still is"
	[fanout]="9 workers finished and 3 were killed, at most 3 at a time"
	[pool]="8 threads got 200 answers over 3 connections"
	[server]="3 of 4 users got in, and then 2 of 4 administrators"
)
sources=("$KSEM_TOP"/userspace/examples/*.c)
user=64120

# The last process closes its output before the kernel has finished with its exit.
nothing_left() {
	local deadline=$((SECONDS + 60)) names

	while names=$(ksem list -n -o NAME) || return; do
		grep -qE '^(ring|loop|fanout|pool|server)\.[0-9]+' <<<"$names" || return 0
		[ $SECONDS -lt $deadline ] || return
		sleep 0.1
	done
}

ktap_set_plan $((${#sources[@]} + 1))
for source in "${sources[@]}"; do
	name=$(basename "$source" .c)
	expect "$name" "${outputs[$name]:-an output for this example}" \
		setpriv --reuid $user --regid $user --clear-groups "$KSEM_TOP/build/examples/$name"
done
expect "no semaphore is left" "" nothing_left
ktap_finished
