#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Users, groups, quotas and containers.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

CONTAINER=(unshare --user --map-root-user --mount --ipc --pid --fork --kill-child --mount-proc)

test_members_use_but_only_the_owner_manages() {
	umask 077
	ok as "$ALICE:$TEAM" ksem create "$S" --limit 1 --mode 0660 --group "$TEAM"
	ok as "$BOB:$TEAM" ksem run --shared "$S" true
	refuses 1 "$S: permission denied: it belongs to $ALICE" as "$BOB:$TEAM" ksem remove "$S"
	refuses 1 "it belongs to $ALICE" as "$BOB:$TEAM" ksem set "$S" --limit 9
	refuses 1 "it belongs to $ALICE" as "$BOB:$TEAM" ksem set "$S" --owner "$BOB"
	refuses 125 "$S: permission denied: it belongs to $ALICE:$TEAM with mode 0660" \
		as "$CAROL" ksem run "$S" true
	refuses 1 'needs read permission' as "$CAROL" ksem who "$S"
	ok as "$CAROL" ksem list
	[[ $out != *"$S"* ]] || fail 'an outsider sees it'
	shows "$S" limit,owner "1 $ALICE"
	ok as "$ALICE" ksem remove "$S"
}

test_reading_and_acquiring_are_separate_rights() {
	ok ksem create "$S" --limit 1 --mode 0624 --group "$TEAM"
	refuses 125 'acquiring needs write permission' as "$ALICE" ksem run "$S" true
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

test_the_bound_on_handles_is_named() {
	local parameter=/sys/module/ksem/parameters/max_refs most

	ok as "$ALICE" ksem create "$S" --limit 9
	for _ in 1 2 3; do hold --shared "$S"; done
	read -r most <$parameter
	echo 2 >$parameter
	capture as "$ALICE" ksem run "$S" true
	echo "$most" >$parameter
	equal "$status" 125
	contains "$err" "$S: it has as many" $parameter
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

	start become "$ALICE" "${CONTAINER[@]}" ksem run --no-fork "$S" sleep infinity
	await_counts "$S" 1 1
	stop "$holder"
	ok ksem who -rno pid "$S"
	admitted "$out"
	refuses 75 "held by sleep (pid $out, $ALICE)" ksem run -n "$S" true
	stop "$job"
	ok ksem run -w "$PATIENCE" "$S" true
}

test_by_default_other_users_see_no_job() {
	local name

	ok as "$ALICE" ksem create "$S" --limit 1
	ok as "$ALICE" ksem create --private "$S" --limit 1
	start become "$ALICE" ksem run --no-fork --note secret --limit 1 "$S,$S.t" sleep infinity
	admitted "$job"
	start become "$ALICE" ksem run --no-fork --private --limit 1 "$S,$S.t" sleep infinity
	admitted "$job"
	prints $'0660\n0660\n0600\n0600' ksem list -rno mode "$S" "$S.t" "$S.t@$ALICE" "$S@$ALICE"
	ok as "$BOB" ksem who
	[[ $out != *"$S"* ]] || fail "$out"
	for name in "$S@$ALICE" "$S.t@$ALICE"; do
		refuses 1 'needs read permission' as "$BOB:$ALICE" ksem who "$name"
	done
}

test_a_private_name_is_reserved() {
	local nested=(unshare -r unshare -r)

	refuses 1 "ends in @$ALICE is private" as "$BOB" ksem create "$S@$ALICE" --limit 1
	refuses 125 "ends in @$ALICE is private" as "$BOB" ksem run --limit 1 "$S@$ALICE" true
	ok as "$ALICE" "${nested[@]}" ksem create --private "$S" --limit 1
	shows "$S@$ALICE" owner "$ALICE"
}

test_another_users_semaphore_takes_shared() {
	ok as "$BOB" ksem create "$S" --slots LD_PRELOAD --mode 0666
	refuses 125 "it belongs to $BOB" as "$ALICE" ksem run "$S" touch ran
	contains "$err" --shared
	refuses 125 --shared ksem run "$S" touch ran
	refuses 1 --shared ksem acquire --pid $$ "$S"
	shows "$S" grants 0
	prints LD_PRELOAD as "$ALICE" ksem run --shared "$S" printenv KSEM_SLOTS
	prints LD_PRELOAD ksem acquire --shared --pid $$ "$S"
	ok ksem release --pid $$ "$S"

	# Root has set these up, though they belong to an ordinary user.
	ok ksem create "$S.root" --limit 1 --mode 0666 --owner "$BOB"
	ok as "$ALICE" ksem run "$S.root" true
	ok ksem apply - <<<"create $S --slots a --mode 0666 --owner $BOB --group $BOB"
	ok as "$ALICE" ksem run "$S" true
}

test_two_users_wait_for_each_other_with_shared() {
	local line=(ksem run --shared --limit 1 "$S") first

	start become "$ALICE" "${line[@]}" sleep infinity
	first=$job
	await eval 'ksem list -rno held "$S" 2>&1 | grep -qx 1'
	shows "$S" mode 0622
	start become "$BOB" "${line[@]}" echo second
	await_counts "$S" 1 1
	refuses 1 'needs read permission' as "$BOB" ksem who "$S"
	refuses 125 'limit 1, not 2' as "$CAROL" ksem run --shared --limit 2 "$S" true
	stop "$first"
	finish "$job" 0
	equal "$out" second
	ok as "$ALICE" ksem create --shared "$S.b" --limit 1
	ok as "$BOB" ksem run --shared "$S.b" true
}

test_another_limit_is_refused() {
	ok ksem create "$S" --limit 5
	refuses 125 "$S: it exists with limit 5, not 1" ksem run --limit 1 "$S" touch ran
	shows "$S" grants 0
	ok ksem run --limit 5 "$S" true
}

run_tests "$@"
