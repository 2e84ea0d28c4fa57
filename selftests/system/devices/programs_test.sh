#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Debian's own programs on real drivers: each runs as an ordinary user on the bare node, and then
# gated, where it must wait its turn and give the same output and data.
#
# With KSEM_THOROUGH unset, only the quick ones run.
# shellcheck disable=SC2016,SC2317 # the jobs expand their own variables; run_tests calls these

# shellcheck source=selftests/module/gate/lib.sh
. "$(dirname "$0")/../../module/gate/lib.sh"

QUICK=(scsi_generic fuse_mount loop_device tun_interface serial_port)

# compare DEVICE SCRIPT: SCRIPT has the device in $1. Sets $out to its output.
compare() {
	local device=$1 script=$2 user=${user:-$ALICE} bare holder

	await test -e "$device"
	ok chown "$user" "$device"
	ok chmod 600 "$device"
	ok as "$user" bash -ec "$script" - "$device"
	bare=$out
	[ -n "$bare" ] || fail 'the program printed nothing'

	ok ksem create "$S" --limit 1
	ok ksem gate add "$S" "$S" "$device"
	start become "$user" setsid sh -c 'exec sleep infinity 3<"$1"' - "$device"
	holder=$job
	admitted "$holder"
	start become "$user" bash -ec "$script" - "$device"
	await_counts "$S" 1 1
	prints $'holding gate\nwaiting gate' ksem who -rno state,via "$S"
	stop "$holder"
	finish "$job" 0
	equal "$out" "$bare"
	await_counts "$S" 0 0
	ok ksem gate remove "$S"
	out=$bare
}

test_video_capture() {
	driver vivid n_devs=4 node_types=1,1,1,1
	compare /dev/video0 'v4l2-ctl -d "$1" --info --list-formats
		v4l2-ctl -d "$1" -c osd_text_mode=2 -v width=320,height=180 --silent \
			--stream-mmap --stream-count=2 --stream-to=frames 2>/dev/null
		wc -c <frames; sha256sum <frames'
	contains "$out" vivid 230400
}

test_drm() {
	driver vgem
	compare /dev/dri/card0 'drmdevice | sed -n "/Opening device node .*card0/,/render/p"
		python3 -Sc "import ctypes, os, sys
drm = ctypes.CDLL(\"libdrm.so.2\")
drm.drmGetDeviceNameFromFd2.restype = ctypes.c_char_p
print(drm.drmGetDeviceNameFromFd2(os.open(sys.argv[1], os.O_RDWR)))" "$1"'
	contains "$out" "b'/dev/dri/card0'"
}

# Mounting takes root here, as the guest's files have no set-user-ID fusermount.
test_fuse_mount() {
	driver fuse
	mkdir from to
	echo "through $S" >from/file
	user=0 compare /dev/fuse 'bindfs from to; cat to/file; umount to'
	equal "$out" "through $S"
}

test_scsi_generic() {
	driver scsi_debug dev_size_mb=1 delay=0
	driver sg
	head -c 8192 /dev/urandom >data
	head -c 8192 /dev/zero >zeros
	compare /dev/sg0 'for file in data zeros; do
			sg_dd if=$file of="$1" bs=512 count=16 2>/dev/null
			sg_dd if="$1" of=- bs=512 count=16 2>/dev/null | sha256sum
		done'
	equal "$out" "$(sha256sum <data; sha256sum <zeros)"
}

test_sound() {
	driver snd-dummy
	ok chmod 666 /dev/snd/controlC0
	compare /dev/snd/pcmC0D0p 'head -c 800 /dev/zero | aplay -D hw:0 -v 2>&1 |
		grep -E "Playing|format|rate|buffer_size"'
	contains "$out" 'Playing raw data' 8000
}

test_i2c() {
	driver i2c-dev
	driver i2c-stub chip_addr=0x50
	compare /dev/i2c-0 'i2cset -y 0 0x50 7 0; i2cset -y 0 0x50 7 0x2a; i2cget -y 0 0x50 7'
	equal "$out" 0x2a
}

test_tun_interface() {
	driver tun
	compare /dev/net/tun 'unshare -rn sh -ec "ip tuntap add ksem0 mode tun; ip -br link show ksem0"'
	contains "$out" ksem0 POINTOPOINT
}

test_serial_port() {
	compare /dev/ttyS1 'stty -F "$1" sane raw -echo clocal 9600; stty -F "$1" -a
		exec 3<>"$1"; tty <&3; fuser "$1" 2>/dev/null | grep -cw $$
		python3 -c "import serial, sys
with serial.Serial(sys.argv[1], 9600, timeout=60) as port:
	port.write(b\"echoed\")
	print(port.read(6))" "$1"'
	chown 0 /dev/ttyS1
	contains "$out" 'speed 9600 baud' $'/dev/ttyS1\n1\n' "b'echoed'"
}

test_loop_device() {
	driver loop
	head -c 65536 /dev/urandom >data
	truncate -s 1M disk
	ok losetup /dev/loop0 disk
	trap 'end_jobs; losetup -d /dev/loop0' EXIT
	compare /dev/loop0 'dd if=/dev/zero of="$1" bs=4k count=16 conv=fsync status=none
		dd if=data of="$1" bs=4k oflag=direct status=none
		dd if="$1" bs=4k count=16 status=none | sha256sum; blockdev --getsize64 "$1"'
	equal "$out" "$(sha256sum <data)"$'\n1048576'
	ok cmp -n 65536 data disk
}

if [ $# = 0 ] && [ -z "${KSEM_THOROUGH:-}" ]; then set -- "${QUICK[@]}"; fi
run_tests "$@"
