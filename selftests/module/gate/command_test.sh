#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# ksem gate add, remove and list, and what other subcommands say of gates and drivers.
# shellcheck disable=SC2317,SC2016 # run_tests calls the functions; jq expands $gate

# shellcheck source=selftests/module/gate/lib.sh
. "$(dirname "$0")/lib.sh"

# listed COLUMNS VALUES: check the row of gate $S.
listed() {
	ok ksem gate list -rno "gate,$1"
	contains $'\n'"$out"$'\n' $'\n'"$S $2"$'\n'
}

test_add_list_remove() {
	witness_reset 1
	gate 1 $WITNESS
	exec 3<"$G"
	listed name,device,block,opens,state "$S $WITNESS auto 1 present"
	ok ksem gate list
	contains "${out%%$'\n'*}" GATE NAME DEVICE BLOCK
	ksem gate list --json >gates.json
	prints "[\"$WITNESS\",1,\"$(stat -c %Hr:%Lr $WITNESS)\"]" jq -c --arg gate "$S" \
		'.gates[] | select(.gate == $gate) | [.device, .opens, "\(.major):\(.minor)"]' gates.json
	prints "holding $BASHPID gate" ksem who -rno state,pid,via "$S"

	refuses 1 "ksem gate remove $S" ksem remove --force "$S"
	prints '' ksem gate remove "$S"
	! grep " $G " /proc/mounts || fail "$G is still covered"
	refuses 1 "gate $S: no such gate" ksem gate remove "$S"
	exec 3<&-
	ok ksem remove "$S"
}

test_block_modes() {
	witness_reset 1
	gate 0 $WITNESS --block never
	refuses 1 'temporarily unavailable' dd if="$G" count=0

	ok ksem gate add --block auto "$S" "$S" $WITNESS
	refuses 1 'temporarily unavailable' dd if="$G" count=0 iflag=nonblock

	ok ksem gate add "$S" "$S" $WITNESS --block=always
	listed block always
	start exec dd if="$G" count=0 iflag=nonblock
	await_counts "$S" 0 1
	ok ksem set "$S" --limit 1
	finish "$job" 0
}

test_unplug_and_removal_give_clear_errors() {
	witness_reset 1
	gate 0 $WITNESS-plug
	echo 0 >$PARAMETERS/plugged
	listed state unplugged
	refuses 1 "$WITNESS-plug: No such file" ksem gate add "$S" "$S" $WITNESS-plug
	echo 1 >$PARAMETERS/plugged
	ok ksem gate add "$S" "$S" $WITNESS-plug
	listed state present

	start exec cat "$G"
	await_counts "$S" 0 1
	ok ksem gate remove "$S"
	finish "$job" 1
	contains "$out" 'No such device'
}

test_unfit_devices_are_refused_by_name() {
	gate 1 $WITNESS
	: >file
	refuses 1 'file is a regular file' ksem gate add "$S" "$S" file
	refuses 1 '/dev is a directory' ksem gate add "$S" "$S" /dev
	refuses 1 "/dev/ksem is ksem's own" ksem gate add "$S" "$S" /dev/ksem
	refuses 1 "already has the gate $S" ksem gate add "$S-2" "$S" "$G"
	listed device $WITNESS
}

test_unfit_semaphores_and_bad_usage() {
	refuses 1 "$S" ksem gate add "$S" "$S" $WITNESS
	ok ksem create "$S" --limit 1 --unowned
	refuses 1 "$S is unowned" ksem gate add "$S" "$S" $WITNESS
	refuses 2 sometimes ksem gate add "$S" "$S" $WITNESS --block sometimes
	refuses 2 ../x ksem gate add ../x "$S" $WITNESS
	refuses 2 DEVICE ksem gate add "$S" "$S"
	refuses 2 GATE ksem gate remove
	! ksem gate list | grep "$S" || fail "a gate was made"
}

test_the_owner_has_no_say() {
	gate 1 $WITNESS
	ok ksem set "$S" --owner $ALICE
	refuses 1 'root may add a gate' as $ALICE ksem gate add "$S-2" "$S" $WITNESS
	refuses 1 'root may add a gate' as $ALICE ksem gate add "$S" "$S" /dev/null
	refuses 1 'root may remove a gate' as $ALICE ksem gate remove "$S"
	refuses 1 'it has a gate' as $ALICE ksem set "$S" --limit 9
	shows "$S" limit 1
	listed device $WITNESS
}

test_options() {
	own_node $WITNESS
	witness_reset 2
	ok ksem create "$S" --slots a,b
	for _ in 1 2; do
		ok ksem gate add "$S" "$S" "$node" -w 100ms --slot b --share session
	done
	equal "$(grep -c " $node " /proc/mounts)" 1
	listed in_place,timeout,slot,share 'yes 0.1 b session'
	ok as $ALICE sh -c 'exec 3<>"$1"; cat "$1" >/dev/null' - "$node"
	hold --slot b "$S"
	refuses 1 'resource busy' as $ALICE cat "$node"
	refuses 1 "already has the gate $S" ksem gate add "$S-2" "$S" "$node"
	refuses 1 'no slot c; it has a,b' ksem gate add "$S" "$S" "$node" --slot c
	ok umount "$node"
	listed in_place,state 'no uncovered'
}

test_a_late_or_replugged_device_is_gated_through_udev() {
	local rule

	rule=$(sed -n 's|^TEST!="/run/systemd/system", RUN+="@BINDIR@/\(.*\) $devnode"|\1|p' \
		"$KSEM_TOP/userspace/system/90-ksem.rules.in")
	printf '%s\n' "create $S --limit 1" "gate add $S $S $WITNESS-plug" >conf
	echo 0 >$PARAMETERS/plugged
	expect 0 ksem apply conf
	contains "$err" 'is absent'
	for _ in 1 2; do
		echo 1 >$PARAMETERS/plugged
		# shellcheck disable=SC2086 # the rule's words
		ok $rule $WITNESS-plug conf
		listed in_place yes
		echo 0 >$PARAMETERS/plugged
		listed in_place no
	done
	echo 1 >$PARAMETERS/plugged
	expect 1 ksem gate plug --test $WITNESS conf
}

# with_conf COMMAND..: with the file "conf" as /etc/ksem.conf.
with_conf() {
	unshare -m sh -ec 'mount -t tmpfs none /etc; cp conf /etc/ksem.conf; exec "$@"' - "$@"
}

test_stored_lines_cover_the_path_with_and_without_in_place() {
	printf '%s\n' "create $S --limit 0 --mode 0666" "gate add $S $S $WITNESS --block never" \
		"gate add $S-2 $S $WITNESS-other --in-place --block never" >conf
	ok ksem apply conf
	refuses 1 'temporarily unavailable' cat $WITNESS
	refuses 1 'temporarily unavailable' cat $WITNESS-other
	prints '' ksem apply conf
}

test_options_come_from_the_class_unless_given() {
	own_node /dev/ttyS0
	ok ksem create "$S" --slots a,b
	ok ksem gate add "$S" "$S" "$node" --slot a
	listed class,block,share,other_slots,pass 'serial always session take systemd-udevd/,udevd/'
	ok ksem gate add "$S" "$S" "$node" --slot a --block auto --share process --other-slots deny \
		--pass top,cron/
	listed block,share,other_slots,pass 'auto process deny systemd-udevd/,udevd/,top,cron/'
	mknod gpu c 195 0
	ok ksem gate add "$S" "$S" gpu --slot a
	listed class,block,share,other_slots 'gpu always process deny'
	refuses 2 'without its directory' ksem gate add "$S" "$S" gpu --pass bin/top
	refuses 2 'only a comma' ksem gate add "$S" "$S" gpu --pass 'a, b'
	refuses 2 'needs the device' ksem gate add "$S" "$S" gpu --other-slots deny
}

test_a_node_made_with_mknod_gets_its_gate_and_the_list_tells() {
	local plug

	node=/dev/$S.d/node
	trap 'end_jobs; ksem gate remove "$S" 2>/dev/null; rm -r "/dev/$S.d"' EXIT
	printf '%s\n' "create $S --limit 1" "gate add $S $S $node" "gate add $S-2 $S $WITNESS" >conf
	ok ksem create "$S" --limit 1
	prints "$S absent no"$'\n'"$S-2 missing no" with_conf ksem gate list -rno gate,state,in_force

	start exec ksem gate plug --wait conf
	plug=$job
	await grep -q added "$plug.log"
	mkdir "/dev/$S.d"
	mknod "$node" c 1 5
	finish "$plug" 0
	ok ksem gate add "$S-2" "$S" $WITNESS-other
	prints "$S present yes"$'\n'"$S-2 changed no" with_conf ksem gate list -rno gate,state,in_force
	ok with_conf ksem metrics
	contains "$out" "ksem_gate_in_force{gate=\"$S\",name=\"$S\",device=\"$node\"} 1" \
		"device=\"$WITNESS-other\"} 0"
}

test_a_gate_that_could_not_count_is_refused() {
	ok ksem create "$S" --limit 1
	refuses 1 'did you mean /dev/ttyS0?' ksem gate add "$S" "$S" ttyS0
	refuses 1 'add it on the host' unshare -mpf --mount-proc ksem gate add "$S" "$S" $WITNESS
	shows "$S" gated no
}

test_a_device_path_stays_text() {
	local node=/dev/$S$'\n\e[1m"'

	mknod "$node" c 1 3
	gate 1 "$node"
	trap 'ksem gate remove "$S"; rm "/dev/$S"*' EXIT
	ok ksem gate list
	[[ $out != *$'\e'* ]] || fail "an escape code got through"
	ksem gate list --json >gates.json
	prints "$node" jq -r --arg gate "$S" '.gates[] | select(.gate == $gate).device' gates.json
}

test_who_names_a_driver_and_set_tunes_it() {
	ok insmod "$KSEM_MODULES/ksem_example.ko"
	trap 'end_jobs; rmmod ksem_example' EXIT
	# 0xBD20 is EXAMPLE_IOC_SUBMIT; each command takes ten minutes.
	start exec /usr/bin/python3 -Sc 'import fcntl
with open("/dev/ksem-example") as device:
	for _ in range(3):
		fcntl.ioctl(device, 0xBD20, 600000)'
	await_counts example-commands 2 1
	prints $'holding 2 ksem_example driver\nwaiting 1 ksem_example driver' \
		ksem who -rno state,permits,command,via example-commands
	refuses 75 ksem_example ksem run -n example-commands true
	ok ksem set example-commands --limit 3
	finish "$job" 0
	shows example-commands held 3
}

run_tests "$@"
