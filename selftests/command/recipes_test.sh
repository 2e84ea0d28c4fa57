#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Runs the code blocks of docs/recipes.md.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"
# shellcheck source=selftests/command/recipe.sh
. "$(dirname "$0")/recipe.sh"

test_gpu_server() {
	local users bob

	recipe 'A shared GPU server' gpu
	program train 'echo "$CUDA_VISIBLE_DEVICES"; exec sleep infinity'
	users=$(getent group users | cut -d: -f3)
	ok sh 1
	expect 125 as "$CAROL" sh 3
	ok as "$ALICE:$users" sh -c 'sh 2 >sweep 2>&1'
	await_counts "$S" 3 3
	start become "$BOB:$users" ksem run --env CUDA_VISIBLE_DEVICES "$S" train
	bob=$job
	await_counts "$S" 4 3
	start become "$CAROL:$users" sh 3
	await_counts "$S" 4 4
	ok ksem who -rno state,uid "$S"
	contains "$out" $'holding '"$BOB"$'\nwaiting '"$CAROL"
	ok as "$ALICE:$users" sh 4
	await test -s "$job.log"
	await test -s "$bob.log"
	contains "$(<"$job.log")" 0,
	equal "$(<"$bob.log")" 3

	ok as "$CAROL:$users" sh 4
	queue --slot 2 "$S"
	await_counts "$S" 2 0
	start exec sh 5
	await eval 'capture ksem slots -rno state "$S"; [[ $out = *draining* ]]'
	ok ksem kill --user 0 "$S"
	finish "$job" 0
	ok as "$BOB:$users" sh 4
}

test_cron_job() {
	local path command

	recipe 'A cron job that skips if it is running' backup
	{ read -r path; read -r _ _ _ _ _ command; } <./1
	contains "$path" /usr/local/bin
	program sync-home 'echo ran'
	prints ran as "$ALICE" sh -c "$command"
	start become "$ALICE" ksem run -F --limit 1 --private "$S" sleep infinity
	admitted "$job"
	prints '' as "$ALICE" sh -c "$command"
	prints ran as "$BOB" sh -c "$command"
}

test_rate() {
	recipe 'So many in a period' api
	program call-api 'echo called'
	prints called sh -e 1
	shows "$S" rate,rate_period,burst '100 60.000 5'
}

test_shell_script() {
	recipe 'A shell script' boards
	program flash-board 'echo "flash $1"'
	program test-board "echo test \$1; ksem who -rno slots $S"
	program write-report "ksem list -rno held $S"
	ok sh 1
	prints $'flash /dev/ttyUSB0\ntest /dev/ttyUSB0\n/dev/ttyUSB0\n0' as "$ALICE" sh 2
	program test-board 'exit 3'
	expect 3 as "$ALICE" sh 2
	shows "$S" held 0
}

test_fan_out() {
	local parameters=/sys/module/ksem_witness/parameters

	recipe 'So many at a time' encoders
	echo 3 >$parameters/capacity
	touch {a..f}.mov
	mkfifo -m 666 go
	program encode 'exec 3</dev/ksem-witness; read -r _ <>go; echo "$1"'
	start become "$ALICE" sh 1
	await_counts "$S@$ALICE" 3 1
	exec 3<>go
	printf '\n\n\n\n\n\n' >&3
	finish "$job" 0
	echo 1 >$parameters/capacity
	equal "$(sort <<<"${out%done}" | xargs)" 'a.mov b.mov c.mov d.mov e.mov f.mov'
}

test_namespaces() {
	recipe 'Namespaces' builds
	program build 'echo $PPID'
	ok sh -c "$(head -n 1 1)"
	sed 1d 1 >./2
	prints 2 as "$ALICE" sh 2
	hold "$S:2"
	start become "$ALICE" sh 2
	await_counts "$S" 2 1
	ok ksem set "$S" --limit 3
	finish "$job" 0
}

test_link_steps() {
	recipe 'Link steps under make -j' link
	mkfifo -m 666 go
	program cc 'read -r _ <>go; touch "$2"'
	touch {a,b,c}.o
	{ printf 'PROGRAMS := a b c\nall: $(PROGRAMS) other\nother:\n\ttouch $@\n'; cat 1; } >Makefile
	start become "$ALICE" env -u MAKEFLAGS make -s -j3
	await_counts "$S@$ALICE" 2 1
	[ ! -e other ] || fail 'the step that waits has no job slot'
	exec 3<>go
	printf '\n\n\n' >&3
	finish "$job" 0
	ok ls a b c other
}

test_pytest_xdist() {
	recipe 'Test boards under pytest-xdist' boards
	cp -r "$KSEM_TOP/build/python/site/ksem" .
	cp 1 conftest.py
	cat >test_boards.py <<-EOF
		import os, time, ksem, pytest
		@pytest.mark.parametrize("n", range(6))
		def test_has_the_board_alone(board, n):
		    os.mkdir(os.path.basename(board))
		    # The first two stay until the third worker waits.
		    while not os.path.exists("contended"):
		        if ksem.info("$S").waiters:
		            open("contended", "w").close()
		        time.sleep(0.05)
		    os.rmdir(os.path.basename(board))
	EOF
	expect 0 as "$ALICE" /usr/bin/python3 -m pytest -q -n 3
	contains "$out" '6 passed'
}

run_tests "$@"
