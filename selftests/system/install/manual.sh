# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016 # the jobs expand their own variables
#
# The code blocks of the README and the docs that need root, sudo, the journal or their own
# names, on the installed system. Part of `inspect`.

CARD=GPU-aaaaaaaa-0000-1111-2222-33333333333

# There are no real cards, so an open that reaches one fails with ENXIO. ttyUSB0 is the UART.
make_devices() {
	program /usr/local/bin/nvidia-smi "printf '%s\n' '0, ${CARD}0, 81559' '1, ${CARD}1, 81559'"
	mknod -m 666 /dev/nvidia0 c 195 0
	mknod -m 666 /dev/nvidia1 c 195 1
	mknod -m 660 /dev/ttyUSB0 c 4 65
	chgrp dialout /dev/ttyUSB0
}

# afresh: a new directory and a module that has only what standard input configures.
afresh() {
	in_new_directory
	PATH=$PWD:$PATH
	: >/etc/ksem.conf
	ksem gate list -rno gate | xargs -rn 1 ksem gate remove
	ksem list -rno name | xargs -rn 1 ksem remove --force
	cat >/etc/ksem.conf
	ksem apply
}

# has_line LINE..: in the file `out`.
has_line() {
	local line

	cat out
	for line; do grep -qxF -- "$line" out; done
}

reloads() {
	systemctl start ksem-watch
	ksem create lost --limit 1
	reload_module
	fails ksem list lost
	covers port
}

readme_backup() {
	afresh </dev/null
	program backup 'echo backing up; [ -n "$AGAIN" ] || AGAIN=1 sh script || echo skipped'
	block README '--limit 1 backup' >script
	follow bob <script >out
	[ "$(<out)" = $'backing up\nskipped' ]
}

readme_gpus() {
	afresh </dev/null
	program train 'echo "train $CUDA_VISIBLE_DEVICES $KSEM_FRACTION"'
	program infer 'echo "infer $KSEM_AMOUNT"'
	block README 'create gpu --gpus' | follow alice >out
	has_line "train ${CARD}0 1.000000" "infer $((20 << 30))"
	{
		echo 'import ksem; train = lambda device: print(device, ksem.info("gpu").holders)'
		block README 'ksem.Semaphore('
	} | as bob python3 >out
	has_line '0 1'
}

readme_serial_port() {
	afresh </dev/null
	block README 'gate add modem' | follow alice >out
	grep 'Terminal ready' out
	[ "$(ksem list -rno grants,held serial)" = '1 0' ]
}

# Each of the two steps ends only once the other has begun.
write_makefile() {
	program step 'touch "$1"; until test -e a -a -e b; do sleep 0.1; done; echo "built $1"'
	printf 'all: a b\na b:\n\t@timeout 60 ./step $@\n' >Makefile
}

builds() {
	afresh </dev/null
	write_makefile
	block README '--jobserver' | follow alice >out
	has_line 'built a' 'built b'

	afresh </dev/null
	write_makefile
	block jobserver 'create build' | follow alice >out
	has_line 'built a' 'built b'
	[ "$(ksem list -rno limit build)" = 16 ]
}

transcoder_reaches_its_card() {
	soon test -e out
	has_line "transcoder ${CARD}1" 'cat: /dev/nvidia1: No such device or address'
	systemctl stop transcoder
	soon counts_are gpu 0 0
	rm out
}

unit_gets_a_card() {
	block install 'create gpu' >/run/conf
	afresh </run/conf
	useradd -r transcoder
	block install 'ExecStart=' >/run/systemd/system/transcoder.service
	program /usr/local/bin/transcoder "{ echo \$(id -un) \$CUDA_VISIBLE_DEVICES; cat /dev/nvidia1; } \
		>$PWD/new 2>&1; mv $PWD/new $PWD/out; exec sleep infinity"
	ksem drain gpu 0 1
	systemctl start --no-block transcoder
	soon counts_are gpu 0 1
	[ "$(systemctl show -P ActiveState transcoder)" = activating ]
	ksem resume gpu 1
	soon systemctl is-active transcoder
	transcoder_reaches_its_card

	printf '[Service]\nDeviceAllow=/dev/ksem\nDeviceAllow=/dev/nvidia1\n' \
		>>/run/systemd/system/transcoder.service
	systemctl daemon-reload
	systemctl start transcoder
	transcoder_reaches_its_card
}

start_lab() {
	block lab 'create boards' >/run/conf
	afresh </run/conf
}

lab_kinds() {
	start_lab
	program flash 'echo "flash $1"'
	program test 'echo "test $KSEM_SLOTS"'
	block lab 'boards:2=rpi-*' | follow alice >out
	has_line 'flash /dev/ttyUSB0' 'test bbb-1'
	grep -x 'test rpi-.,rpi-.,bbb-.,0' out
}

lab_drains() {
	start_lab
	block lab 'ksem resume' | follow alice >out
	grep 'rpi-2.*drained.*SD card dead' out
	[ "$(ksem slots -rno state boards | uniq)" = free ]
	block lab '^drain boards' >>/etc/ksem.conf
	systemctl reload ksem
	ksem slots boards | grep 'rpi-2.*drained'
}

lab_reservation() {
	start_lab
	program test 'echo "test $KSEM_SLOTS"'
	block lab 'ksem release boards' | follow alice >out
	has_line rpi-1 'test rpi-1'
	grep 'Terminal ready' out
	soon counts_are boards 0 0
}

# The shell that the first line starts reads the others.
lab_time_limit() {
	start_lab
	{
		block lab '--max-hold 1h'
		echo 'ksem who -rno expires gpu'
	} | login alice env SHELLOPTS=errexit bash >out
	[ "$(tail -n 1 out | cut -d. -f1)" -gt 3600 ]
}

lab_sweep() {
	start_lab
	program train 'echo "rate $2"; test "$2" != 3'
	block lab 'ksem wait gpu' | follow alice >out
	has_line 'some failed'
	[ "$(cat lr-{1,3,10}.log)" = $'rate 1\nrate 3\nrate 10' ]
	block lab 'ksem usage' | follow alice >out
	grep 'train --lr 3' out
	cat out
	grep -E '^gpu +alice +[0-9]+ +1 ' out
}

gated_gpus() {
	afresh </dev/null
	block gates 'gate add gpu0' | follow root
	as bob ksem run gpu=1 sh -c 'cat /dev/nvidia0 /dev/nvidia1 2>&1 || :' >out
	has_line 'cat: /dev/nvidia0: Operation not permitted' 'cat: /dev/nvidia1: No such device or address'
}

watch_and_metrics() {
	afresh <<<'create gpu --slots 0,1 --mode 0666'
	block events '$ ksem watch' | sed -n 's/^[$] //p' >script
	systemd-run -u watcher --uid bob -p StandardOutput="file:$PWD/out" sh "$PWD/script"
	soon eval 'as alice ksem run gpu true; grep "grant .*gpu:1 \[0\].* user alice" out'
	block events 'ksem metrics >' | sed 's/^[$] //' | follow root
	grep -x 'ksem_limit{name="gpu"} 2' ksem.prom
	systemctl stop watcher
}

check_manual() {
	check "install.md: the module is reloaded" reloads
	systemctl stop ksem-plug
	make_devices
	check "README: a second backup is skipped" readme_backup
	check "README: GPUs, from the shell and from Python" readme_gpus
	check "README: a serial port" readme_serial_port
	check "README and jobserver.md: builds" builds
	check "install.md: the unit is active only with its card, and sees it" unit_gets_a_card
	check "lab.md: kinds of board" lab_kinds
	check "lab.md: drains" lab_drains
	check "lab.md: a reservation" lab_reservation
	check "lab.md: a time limit" lab_time_limit
	check "lab.md: a sweep and its history" lab_sweep
	check "gates.md: a job opens only its own GPU" gated_gpus
	check "events.md: watching and metrics" watch_and_metrics
}
