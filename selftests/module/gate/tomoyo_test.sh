#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# TOMOYO, which Debian's kernels have, asks a file system for a name where d_path() would not.
# Once started it stays on, so it is left with a profile that checks nothing.
# shellcheck disable=SC2317 # run_tests calls the functions

# shellcheck source=selftests/module/gate/lib.sh
. "$(dirname "$0")/lib.sh"

TOMOYO=/sys/kernel/security/tomoyo

# set_mode MODE: of the checks on opens
set_mode() {
	echo "0-CONFIG::file::open={ mode=$1 reject_log=yes }" >$TOMOYO/profile
}

# It starts when /sbin/init is run and /sbin/tomoyo-init exists.
start_tomoyo() {
	[ -d $TOMOYO ] || ok mount -t securityfs none /sys/kernel/security
	echo PROFILE_VERSION=20150505 >$TOMOYO/profile
	set_mode disabled
	readlink /proc/$$/exe >$TOMOYO/manager
	ok unshare -m sh -ec 'mount -t tmpfs none /sbin/
		cp /bin/true /sbin/init; cp /bin/true /sbin/tomoyo-init; /sbin/init'
}

test_an_open_is_checked_under_the_real_name() {
	ok mknod -m 666 zero c 1 5
	ok ksem create "$S" --limit 1
	ok ksem gate add "$S" "$S" "$PWD/zero"
	start_tomoyo
	set_mode permissive
	: <zero
	set_mode disabled
	prints "file read $PWD/zero" grep -ao 'file read .*/zero' $TOMOYO/audit
}

run_tests "$@"
