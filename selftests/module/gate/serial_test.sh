#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Serial programs on the guest's second UART, whose far end echoes and keeps a log.
# shellcheck disable=SC2317 # run_tests calls the functions

# shellcheck source=selftests/module/gate/lib.sh
. "$(dirname "$0")/lib.sh"

PORT=/dev/ttyS1

[ -n "${KSEM_GUEST:-}" ] || skip_all "needs the guest's UART"

# On a second node, so that $PORT shows the port's state at any time.
serial_gate() {
	own_node $PORT
	gate 1 "$node"
	ok stty -F "$G" raw -echo clocal 9600
}

# has FILE TEXT
has() {
	[ -e "$1" ] || return
	slurp out "$1"
	[[ $out = *"$2"* ]]
}

far_end_got() {
	await has "$KSEM_OUT/ttyS1.log" "$1"
}

test_stty() {
	serial_gate
	ok stty -F "$G" 19200 cstopb
	ok stty -F $PORT -a
	contains "$out" 'speed 19200 baud' ' cstopb'
	ok stty -F $PORT 4800 -cstopb
	prints 4800 stty -F "$G" speed
}

# The blocks of docs/gates.md, on a node of the port that is like one that udev makes.
test_the_manuals_recipes_as_a_member_of_dialout() {
	local member

	node=/dev/$S
	member=$ALICE:$(getent group dialout | cut -d: -f3)
	sed "s|/dev/ttyUSB0|$node|g; s/ \(serial\|boards\|modem\|board-a\)\b/ $S.\1/g" \
		"$KSEM_TOP/docs/gates.md" | awk '/^```$/ { file = "" } file { print >file }
			/^```sh/ { file = "block" ++count }'
	ok mknod -m 660 "$node" c "$(stat -c %Hr $PORT)" "$(stat -c %Lr $PORT)"
	trap 'end_jobs; umount -lq "$node"; rm "$node"' EXIT
	ok chgrp dialout "$node"
	ok sh -e block1
	prints 9600 as "$member" sh block2
	refuses 1 'Permission denied' as $BOB stty -F "$node"
	# shellcheck disable=SC2016 # the inner shell expands them
	prints AT as "$member" sh -ec 'stty -F "$1" raw -echo; head -c 2 "$1" &
		until fuser -s "$1"; do :; done; printf AT >"$1"; wait' - "$node"

	ok ksem gate remove "$S.modem"
	ok sh -e block3
	prints 9600 as "$member" ksem run --slot a "$S.boards" stty -F "$node" speed
}

# The shell keeps the port open, or the echo would be lost between the two dd.
test_dd() {
	serial_gate
	echo -n "dd:$S" >message
	# shellcheck disable=SC2016 # the inner shell expands them
	start exec ksem run "$S" sh -ec 'exec 3<"$1"
		dd if=message of="$1" status=none
		dd if="$1" bs=1 count="$2" status=none' - "$G" $((3 + ${#S}))
	finish "$job" 0
	equal "$out" "dd:$S"
	far_end_got "dd:$S"
}

# picocom_with FIFO: it ends when the FIFO's last writer closes it.
picocom_with() {
	exec picocom --quiet --baud 57600 "$G" <"$1" 3>&-
}

test_pyserial_waits_for_picocom() {
	local picocom python

	serial_gate
	mkfifo keys
	exec 3<>keys
	start picocom_with keys
	picocom=$job
	echo -n "picocom:$S" >&3
	await has "$picocom.log" "picocom:$S"
	far_end_got "picocom:$S"
	prints 57600 stty -F $PORT speed

	start exec setsid /usr/bin/python3 -c 'import serial, subprocess, sys
gate, real, text = sys.argv[1:]
with serial.Serial(gate, 38400, timeout=60) as port:
	port.write(text.encode())
	print(port.read(len(text)).decode(), flush=True)
	subprocess.run(["stty", "-F", real, "speed"])' "$G" $PORT "pyserial:$S" 3>&-
	python=$job
	await_counts "$S" 1 1
	prints "holding $picocom picocom"$'\n'"waiting $python python3" \
		ksem who -rno state,pid,command "$S"
	! has "$KSEM_OUT/ttyS1.log" "pyserial:$S" || fail "pyserial did not wait"

	exec 3>&-
	finish "$picocom" 0
	finish "$python" 0
	equal "$out" "pyserial:$S"$'\n'38400
	far_end_got "pyserial:$S"
	shows "$S" held 0
}

run_tests "$@"
