#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Users, groups, quotas and containers.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/command/lib.sh
. "$(dirname "$0")/lib.sh"

CONTAINER=(unshare --user --map-root-user --mount --ipc --pid --fork --kill-child --mount-proc)

test_members_use_but_only_the_owner_manages() {
	umask 077
	ok as "$ALICE:$TEAM" ksem create "$S" --limit 1 --mode 0660 --group "$TEAM"
	ok as "$BOB:$TEAM" ksem run "$S" true
	refuses 1 "$S: permission denied: it belongs to $ALICE" as "$BOB:$TEAM" ksem remove "$S"
	refuses 1 "it belongs to $ALICE" as "$BOB:$TEAM" ksem set "$S" --limit 9
	refuses 1 "it belongs to $ALICE" as "$BOB:$TEAM" ksem set "$S" --owner "$BOB"
	refuses 125 "$S: permission denied: it belongs to $ALICE:$TEAM with mode 0660" \
		as "$CAROL" ksem run "$S" true
	refuses 1 'looking needs r' as "$CAROL" ksem who "$S"
	ok as "$CAROL" ksem list
	[[ $out != *"$S"* ]] || fail 'an outsider sees it'
	shows "$S" limit,owner "1 $ALICE"
	ok as "$ALICE" ksem remove "$S"
}

test_looking_and_using_are_separate_rights() {
	ok ksem create "$S" --limit 1 --mode 0624 --group "$TEAM"
	refuses 125 'using it needs w' as "$ALICE" ksem run "$S" true
	prints 1 as "$ALICE" ksem list -rno limit "$S"
	ok as "$BOB:$TEAM" ksem run "$S" true
	hold --note secret "$S"
	refuses 75 'its mode hides who holds it' as "$BOB:$TEAM" ksem run -n "$S" true
}

test_ownership_changes_as_for_chown() {
	refuses 1 'only root may give' as "$ALICE" ksem create "$S" --limit 1 --owner "$BOB"
	ok as "$ALICE" ksem create "$S" --limit 1
	refuses 1 'only root may give' as "$ALICE" ksem set "$S" --limit 2 --group "$TEAM"
	ok as "$ALICE:$TEAM" ksem set "$S" --group "$TEAM"
	ok ksem set "$S" --owner "$BOB"
	shows "$S" limit,owner,group "1 $BOB $TEAM"
	ok as "$BOB" ksem set "$S" --limit 2
}

test_the_quota_is_named() {
	local parameter=/sys/module/ksem/parameters/user_semaphores quota

	ok as "$ALICE" ksem create "$S" --limit 1
	read -r quota <$parameter
	echo 1 >$parameter
	capture as "$ALICE" ksem create "$S.2" --limit 1
	echo "$quota" >$parameter
	equal "$status" 1
	contains "$err" "$S.2: over the owner's quota of 1 semaphores"
}

test_host_and_container_share_one_limit() {
	local holder

	ok ksem create "$S" --limit 1 --mode 0666
	hold "$S"
	holder=$job
	expect 75 as "$ALICE" "${CONTAINER[@]}" ksem run -n "$S" true
	ok as "$ALICE" "${CONTAINER[@]}" ksem who -J "$S"
	contains "$out" '"pid": null' '"command": "sleep"'
	refuses 1 "host's root" as "$ALICE" "${CONTAINER[@]}" ksem remove --force "$S"

	start become "$ALICE" "${CONTAINER[@]}" ksem run "$S" sleep infinity
	await_counts "$S" 1 1
	stop "$holder"
	ok ksem who -rno pid "$S"
	admitted "$out"
	refuses 75 "held by sleep (pid $out, $ALICE)" ksem run -n "$S" true
	stop "$job"
	ok ksem run -w "$PATIENCE" "$S" true
}

run_tests "$@"
