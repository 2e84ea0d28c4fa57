#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# An SELinux policy allows and denies a gated node exactly what it does the bare one. A policy
# cannot be unloaded, so this takes a guest of its own: boot -a security=selinux
# shellcheck disable=SC2016,SC2317 # inner shells expand their own variables; run_tests calls these

# shellcheck source=selftests/module/gate/lib.sh
. "$(dirname "$0")/lib.sh"

SELINUX=/sys/fs/selinux

[[ -n ${KSEM_GUEST:-} && $(</proc/cmdline) = *security=selinux* ]] || skip_all 'needs SELinux'

# Only opening and using devices is checked. reader_t may read modem_t, and nothing unlabelled.
load_policy() {
	cat >policy.conf <<-'EOF'
		class process
		class chr_file
		sid kernel
		sid security
		sid unlabeled
		class process { transition dyntransition }
		class chr_file { ioctl read write getattr lock open }
		policycap open_perms;
		type kernel_t; type unlabeled_t; type device_t; type modem_t; type other_t; type reader_t;
		allow kernel_t reader_t : process { transition dyntransition };
		allow kernel_t { unlabeled_t device_t modem_t other_t } : chr_file *;
		allow reader_t modem_t : chr_file { read getattr open };
		role r; role r types { kernel_t reader_t };
		user u roles r;
		sid kernel u:r:kernel_t
		sid security u:object_r:unlabeled_t
		sid unlabeled u:object_r:unlabeled_t
		fs_use_trans devtmpfs u:object_r:device_t;
	EOF
	expect 0 checkpolicy -U allow -c 31 -o policy policy.conf
	ok mount -t selinuxfs none $SELINUX
	ok dd if=policy of=$SELINUX/load bs=1M status=none
	echo 1 >$SELINUX/enforce
}

# Prints the status of each attempt.
attempts() {
	local script

	for script in 'cat "$1" >&2' 'true >"$1"' 'flock "$1" true'; do
		# Not runcon, which wants a file in /etc/selinux.
		as $ALICE sh -c 'printf u:r:reader_t >/proc/self/attr/exec && exec sh -c "$0" - "$1"' \
			"$script" "$node" &>log && echo -n 0 || echo -n 1
	done
}

test_a_policy_decides_as_for_the_real_node() {
	load_policy
	own_node $WITNESS
	witness_reset 2
	ok chcon u:object_r:modem_t "$node"
	equal "$(attempts)" 011
	gate 1 "$node"
	prints u:object_r:modem_t stat -c %C "$node"
	equal "$(attempts)" 011
	shows "$S" grants 2

	ok chcon u:object_r:other_t "$node"
	equal "$(attempts)" 111
	ok ksem gate remove "$S"
	prints u:object_r:other_t stat -c %C "$node"
}

run_tests "$@"
