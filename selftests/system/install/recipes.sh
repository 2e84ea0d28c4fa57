# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016 # the jobs expand their own variables
#
# The recipes that need a whole system. Part of `inspect`.

# waits_for SEMAPHORE COMMAND..: it ends only after the paused semaphore has been opened.
waits_for() {
	ksem set "$1" --limit 0
	"${@:2}" &
	soon counts_are "$1" 0 1
	ksem set "$1" --limit 1
	wait $!
}

# The image has busybox and no C library.
make_image() {
	mkdir -p image/bin "/run/user/$(id -u "$1")"
	chown "$1" "/run/user/$(id -u "$1")"
	cp /bin/busybox image/bin
	ln -s busybox image/bin/sh
	program image/bin/build 'ksem who -n -o COMMAND,USER builds'
	program image/bin/dial 'echo ATZ >/dev/ttyS1 && echo dialled'
	program image/bin/dial-usb 'echo ATZ >/dev/ttyUSB0 && echo dialled'
	tar -C image -c . | login "$1" podman import -q --change ENV=PATH=/bin \
		--change CMD=/bin/dial-usb - my-image
}

containers_run() {
	in_new_directory
	recipe 'Podman and Docker' builds
	make_image "$1"
	install -D "$KSEM_TOP/build/static/ksem" build/static/ksem
	ksem create builds --limit 1 --mode 0666
	waits_for builds login "$1" sh 1 | grep build
	sh 2
	sed -i 's|--device /dev/ksem|--device ksem.local/device=ksem|' 1
	waits_for builds login "$1" sh 1 | grep build
	waits_for port login "$1" sh 3 | grep dialled
}

# The guest has no USB, so this node has the numbers of its UART.
gated_container_runs() {
	in_new_directory
	login root podman image exists my-image
	mknod /dev/ttyUSB0 c 4 65
	ksem gate add modem port /dev/ttyUSB0
	block gates 'podman run' | sed 's/188:0/4:65/' >script
	waits_for port login root sh script | grep dialled
}

timer_runs() {
	in_new_directory
	recipe 'A systemd service and timer' disk
	ksem create disk --limit 4 --mode 0666
	program /usr/local/bin/scrub 'id -un >/tmp/scrubbed; ksem list -rno free disk >>/tmp/scrubbed'
	cp 1 /etc/systemd/system/scrub.service
	{ cat 2; printf '[Timer]\nOnActiveSec=0\nAccuracySec=1s\n'; } >/etc/systemd/system/scrub.timer
	ksem acquire --pid $BASHPID disk
	systemctl enable --now scrub.timer
	soon counts_are disk 1 1
	ksem release --pid $BASHPID disk
	soon eval '[ "$(systemctl show -P ActiveState scrub)" = inactive ]'
	[ "$(</tmp/scrubbed)" = $'backup\n0' ]
	[ "$(systemctl show -P Result scrub)" = success ]
}

start_slurm() {
	cat >/etc/slurm/slurm.conf <<-EOF
		ClusterName=test
		SlurmctldHost=localhost
		SlurmUser=slurm
		StateSaveLocation=/var/lib/slurm/slurmctld
		SlurmdSpoolDir=/var/lib/slurm/slurmd
		SlurmdLogFile=/run/slurmd.log
		ProctrackType=proctrack/linuxproc
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SlurmdParameters=config_overrides
		SchedulerParameters=batch_sched_delay=0
		NodeName=localhost CPUs=4
		PartitionName=all Nodes=ALL Default=YES
	EOF
	# This system has no D-Bus through which to ask systemd for a cgroup.
	echo IgnoreSystemd=yes >/etc/slurm/cgroup.conf
	mkdir -p /sys/fs/cgroup/system.slice/slurmstepd.scope
	# Slurm resolves no name on a machine whose only address is that one.
	busybox ip address add 127.0.0.2/8 dev lo
	systemctl start munge slurmctld slurmd
	soon eval '[ "$(sinfo -ho %t)" = idle ]'
}

slurm_runs() {
	in_new_directory
	recipe 'Several machines' boards
	ksem create boards --slots /dev/ttyUSB0,/dev/ttyUSB1 --mode 0666
	trap "tail /run/slurmd.log slurm-*.out || :" EXIT
	start_slurm
	program test-board 'echo "$SLURM_ARRAY_TASK_ID $BOARD" >>started; exec sleep infinity'
	as alice ksem run boards sleep infinity &>/dev/null &
	soon counts_are boards 1 0
	as alice sh 1
	soon counts_are boards 2 2
	ksem who -n boards | grep -c 'slurm [0-9]' | grep -x 3
	# Slurm kills each job in turn, and the next gets its board.
	for job in 1 2 3; do
		soon awk -v lines=$job 'END { exit NR != lines }' started
		scancel "$(squeue -ho %F | uniq)_$(tail -n 1 started | cut -d' ' -f1)"
	done
	soon counts_are boards 1 0
	[ "$(cut -d' ' -f2 started | uniq)" = /dev/ttyUSB1 ]
	ksem kill --user alice boards
}

check_recipes() {
	# That of ksem.conf has --block never.
	ksem gate add port port /dev/ttyS1
	check "recipes: a timer's service waits for its permits" timer_runs
	check "recipes: podman, with the device, the CDI spec and a gate" containers_run root
	check "recipes: the same without root" containers_run alice
	check "recipes: podman as gates.md has it" gated_container_runs
	check "recipes: Slurm's jobs share boards with a local user" slurm_runs
}
