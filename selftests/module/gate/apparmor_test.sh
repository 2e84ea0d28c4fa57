#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# An AppArmor profile allows and denies a gated node exactly what it does the bare one.
# shellcheck disable=SC2016,SC2317 # inner shells expand their own variables; run_tests calls these

# shellcheck source=selftests/module/gate/lib.sh
. "$(dirname "$0")/lib.sh"

[ "$(cat /sys/module/apparmor/parameters/enabled 2>&1)" = Y ] || skip_all 'needs AppArmor'

# profile NAME RULE
profile() {
	echo "profile $S-$1 { /{usr,lib,lib64,etc,proc}/** rmix, $2 }"
}

# confined PROFILE COMMAND..: as an ordinary user.
confined() {
	as $ALICE aa-exec -p "$S-$1" -- "${@:2}"
}

# Prints 0 or 1 for each attempt.
attempts() {
	local name number

	number=$(stat -c %t:%T "$node")
	for name in all nolock none; do
		confined $name cat "$node" 2>&1 | grep -c denied
		confined $name flock -n "$node" true 2>&1 | grep -c denied
		# Inherited, and reopened through /proc
		confined $name stat -c %t:%T - <"$node" 2>&1 | grep -cx "$number"
		confined $name cat /proc/self/fd/3 3<"$node" 2>&1 | grep -c denied
	done | tr -d '\n'
	echo
}

test_a_profile_decides_as_for_the_real_node() {
	local bare

	[ -d /sys/kernel/security/apparmor ] || ok mount -t securityfs none /sys/kernel/security
	own_node $WITNESS
	witness_reset 2
	{ profile all "$node rwk,"; profile nolock "$node rw,"; profile none ''; } >profiles
	expect 0 apparmor_parser -qK --add profiles
	bare=$(attempts)
	[[ $bare = 0010011011?1 ]] || fail "the profiles do not decide as meant: $bare"
	gate 1 "$node"
	equal "$(attempts)" "$bare"
	# As a service with a mount namespace of its own
	equal "$(unshare -m aa-exec -p "$S-all" -- flock "$node" cat "$node" 2>&1 | wc -c)" 16384
	expect 0 apparmor_parser -qK --remove profiles
}

run_tests "$@"
