#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# A disk whose gate is busy, under util-linux, e2fsprogs and udev.
# shellcheck disable=SC2016,SC2317 # inner shells expand their own variables; run_tests calls these

# shellcheck source=selftests/module/gate/lib.sh
. "$(dirname "$0")/../../module/gate/lib.sh"

DISK=/dev/loop1
UUID=11111111-2222-3333-4444-555555555555

# A file system with a file in it, which only Alice and root may open.
make_disk() {
	driver loop
	mkdir files
	echo precious >files/data
	ok mkfs.ext2 -q -d files -U $UUID -N 16 image 256k
	ok losetup $DISK image
	trap 'end_jobs; losetup -d $DISK; chown 0 $DISK' EXIT
	ok chown $ALICE $DISK
	ok ksem create "$S" --limit 1 --mode 0666
}

test_it_never_looks_empty() {
	local options

	make_disk
	hold --no-fork "$S"
	for options in '' '--block auto' '-w 10ms' '--block never'; do
		# shellcheck disable=SC2086 # words
		ok ksem gate add "$S" "$S" $DISK $options
		prints $UUID as $ALICE blkid -p -o value -s UUID $DISK
	done
	prints ext2 as $ALICE wipefs -i -O TYPE $DISK
	# These two open it as any reader does.
	ok as $ALICE tune2fs -l $DISK
	contains "$out" $UUID
	expect 0 as $ALICE e2fsck -n $DISK
	refuses 1 'resource busy' as $ALICE dd if=/dev/zero of=$DISK count=8 oflag=nonblock
	expect 1 as $ALICE mkfs.ext2 -qF $DISK
	driver ext4
	mkdir mounted
	ok mount $DISK mounted
	prints precious cat mounted/data
	ok umount mounted
}

test_fsck_mkfs_and_wipefs_wait_their_turn() {
	local holder tools=() tool

	make_disk
	ok ksem gate add "$S" "$S" $DISK
	for tool in 'fsck.ext2 -p' 'mkfs.ext2 -qF' 'wipefs -qa'; do
		hold --no-fork "$S"
		holder=$job
		read -ra tools <<<"$tool"
		start become $ALICE "${tools[@]}" $DISK
		await_counts "$S" 1 1
		ok blkid -p $DISK
		stop "$holder"
		finish "$job" 0
	done
	expect 2 blkid -p $DISK
}

# relabel DIGIT: give the file system a new UUID, and wait for udev to notice.
relabel() {
	expect 0 "${@:2}" tune2fs -U "${UUID//1/$1}" $DISK
	await test -L "/dev/disk/by-uuid/${UUID//1/$1}"
	ok udevadm settle
}

test_udev_keeps_its_links_fresh_and_never_waits() {
	make_disk
	mkdir -p /run/udev/rules.d
	# The helper opens the disk as most do, without O_NONBLOCK.
	cat >60-disk.rules <<-EOF
		KERNEL=="${DISK#/dev/}", PROGRAM="/usr/bin/head -c1 \$devnode", IMPORT{builtin}="blkid", \\
			SYMLINK+="disk/by-uuid/\$env{ID_FS_UUID}", OPTIONS+="watch"
	EOF
	start exec unshare -m sh -ec 'mount -t tmpfs none /lib/udev/rules.d
		cp 60-disk.rules /lib/udev/rules.d; exec /lib/systemd/systemd-udevd -N never'
	trap 'end_jobs; losetup -d $DISK; rm -rf /run/udev /dev/disk /dev/block /dev/char' EXIT
	await test -S /run/udev/control
	ok udevadm trigger --settle $DISK

	# udev watches the real node, then the cover, and then the real node again.
	ok ksem gate add "$S" "$S" $DISK
	relabel 6
	relabel 7 ksem run "$S" sh -c '"$@" && udevadm trigger --settle '$DISK -
	prints "${UUID//1/7}" lsblk -no UUID $DISK
	ok ksem gate remove "$S"
	ok udevadm settle
	relabel 8
}

run_tests "$@"
