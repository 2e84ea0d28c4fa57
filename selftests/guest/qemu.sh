# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Starting QEMU and judging a kernel log. Needs common.sh.

# With fixed addresses the emulator reuses its translation of libc at each exec.
# shellcheck disable=SC2034 # for the scripts that source this
KERNEL_ARGUMENTS="console=ttyS0 loglevel=5 panic=-1 oops=panic reboot=t mitigations=off nokaslr \
no_timer_check tsc=reliable cryptomgr.notests norandmaps"

GUEST_ARCH=$(uname -m)

# A /dev/kvm on an x86 processor that shows no virtualization extension is not usable.
accelerator() {
	if [ -n "${KSEM_ACCEL:-}" ]; then
		echo "$KSEM_ACCEL"
	elif [ "$GUEST_ARCH" = "$(uname -m)" ] && [ -r /dev/kvm ] && [ -w /dev/kvm ] &&
		grep -qwE 'vmx|svm|asimd' /proc/cpuinfo; then
		echo kvm
	else
		echo tcg
	fi
}

# run_qemu SECONDS ARGUMENT..: one guest at a time, with no network. Waiting for
# another guest does not count towards SECONDS; 0 means no limit.
run_qemu() (
	local seconds=$1 qemu accel cpu=qemu64,+rdrand${QEMU_CPU_FLAGS:-}

	shift
	qemu=$("$TOP/selftests/guest/emulator" "$GUEST_ARCH") || exit
	accel=$(accelerator)
	if [ "$GUEST_ARCH" = aarch64 ]; then
		cpu=cortex-a72
		set -- -machine virt,gic-version=max "$@"
	fi
	[ "$accel" != kvm ] || cpu=host
	hold_lock guest
	exec timeout --foreground -k 5 "$seconds" "$qemu" -accel "$accel" -cpu "$cpu" \
		-m 2G -nodefaults -no-user-config -display none -nic none "$@"
)

# kernel_complaints LOG: print the first reports in LOG; fail if there are none.
kernel_complaints() {
	local signs='WARNING:|BUG:|kernel BUG|KASAN:|UBSAN:|ODEBUG:|Oops|Kernel panic'

	signs+='|general protection fault|soft lockup|blocked for more than|detected .*stall'
	signs+='|turning off the locking correctness validator|suspected memory leak'
	grep -aE -m3 -A60 "$signs" "$1"
}
