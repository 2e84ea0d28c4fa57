#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Help, misuse, a missing module and completion.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

SUBCOMMANDS=(run create set remove acquire release list who metrics revoke 'gate add' 'gate remove'
	'gate list' 'gate plug' apply kill priority wait slots watch drain resume reserve extend history usage)

# hiding DIRECTORIES COMMAND..
hiding() {
	unshare -m sh -ec 'for each in $0; do mount -t tmpfs none "$each"; done; exec "$@"' "$@"
}

# without_module COMMAND..
without_module() {
	hiding '/dev /sys/module /proc' "$@"
}

test_help_and_version_need_no_module() {
	local version

	version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$KSEM_TOP/dkms.conf")
	prints "ksem $version" without_module ksem --version
	ok without_module ksem --help
	contains "$out" "${SUBCOMMANDS[@]}"
	ok ksem gate --help
	contains "$out" 'gate add' 'gate remove' 'gate list'
}

test_missing_module_is_named() {
	refuses 1 'modprobe ksem' without_module ksem
	refuses 1 "$S: the ksem module is not loaded" without_module ksem create "$S" --limit 1
	refuses 125 "$S: the ksem module is not loaded" without_module ksem run "$S" true
	refuses 1 'not loaded' without_module ksem apply - <<<"create $S --limit 1"
}

test_a_hidden_device_is_not_a_missing_module() {
	refuses 1 'the module is loaded, but /dev/ksem is hidden' hiding /dev ksem list
	contains "$err" PrivateDevices= BindPaths=/dev/ksem
	refuses 1 'the module is loaded, but' hiding '/dev /sys' ksem list
}

# The help, the manual and the completion each list the options; none may lag behind.
test_options_are_documented_and_completed() {
	local subcommand manual word options

	manual=$(cat "$KSEM_TOP"/userspace/man/ksem*.1)
	manual=${manual//\\-/-}
	# shellcheck source=userspace/cmd/ksem.bash
	. "$KSEM_TOP/userspace/cmd/ksem.bash"
	for subcommand in "${SUBCOMMANDS[@]}"; do
		# shellcheck disable=SC2086 # may be two words
		ok ksem $subcommand --help
		contains "$out" "Usage: ksem $subcommand" $'\nExample:\n'
		options=()
		while read -r -a words; do
			word=${words[0]}
			[[ $word != -?, ]] || word=${words[1]}
			[[ $word = --[a-z]* && ${words[*]} != *"''"* ]] && options+=("$word")
			[[ $word =~ ^[A-Z_]+$ && $out = *Columns:* ]] && contains "$manual" "$word"
		done <<<"$out"
		contains "$manual" "$subcommand" "${options[@]}"
		completes "$subcommand --"
		contains "${COMPREPLY[*]}" --help "${options[@]}"
	done
}

# completes TEXT: what bash does for a tab after "ksem TEXT".
completes() {
	read -ra COMP_WORDS <<<"ksem $1"
	[[ $1 != *' ' ]] || COMP_WORDS+=('')
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_LINE="ksem $1" COMPREPLY=()
	COMP_POINT=${#COMP_LINE}
	_ksem ksem "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" 2>/dev/null
}

test_completion() {
	# shellcheck source=userspace/cmd/ksem.bash
	. "$KSEM_TOP/userspace/cmd/ksem.bash"
	ok ksem create "$S" --limit 1
	hold "$S"
	id_of "$S" "$job"
	completes 're'
	equal "${COMPREPLY[*]}" 'remove resume reserve release revoke'
	completes 'help w'
	equal "${COMPREPLY[*]}" 'wait who watch'
	completes 'gate '
	contains "${COMPREPLY[*]}" add remove list
	completes "set $S --order f"
	equal "${COMPREPLY[*]}" 'fifo fair'
	completes "set --inherit --rate 1/s --private ${S%x}"
	equal "${COMPREPLY[*]}" "$S"
	completes "set $S --max-hold "
	equal "${COMPREPLY[*]}" unlimited
	completes "kill $S "
	equal "${COMPREPLY[*]}" "$id"
	completes 'gate add --block a'
	equal "${COMPREPLY[*]}" 'auto always'
	completes "run -w 5 ${S%x}"
	equal "${COMPREPLY[*]}" "$S"
	completes "run other,${S%x}"
	equal "${COMPREPLY[*]}" "other,$S"
	completes "run $S -- kse"
	contains " ${COMPREPLY[*]} " ' ksem '
	completes "revoke $S "
	equal "${COMPREPLY[*]}" "$id"
	completes 'who -o name,perm'
	equal "${COMPREPLY[*]}" name,permits
	ok ksem create "$S.slots" --labels 'r1,r2,$(>made),r;3'
	completes "drain $S.slots r"
	equal "${COMPREPLY[*]}" 'r1 r2'
	completes "run $S.slots:2 --slot r1,"
	equal "${COMPREPLY[*]}" 'r1,r1 r1,r2'
	[ ! -e made ] || fail 'a label was run as a command'
}

test_misuse_names_the_cause_and_changes_nothing() {
	local cause words

	while IFS='|' read -r cause words; do
		eval "refuses 2 ${cause@Q} ksem $words"
	done <<-EOF
		unknown subcommand 'lsit'|lsit
		add, remove or list|gate
		NAME is missing|create --limit 1
		$S: the size is missing|create $S
		$S: unknown option '--limt'; did you mean --limit|create $S --limt
		'--limit' needs a value|create $S --limit
		'--unowned=1' takes no value|create $S --limit 1 --unowned=1
		unexpected argument 'b'|create $S b --limit 1
		bad name '.a'|create .a --limit 1
		bad name 'a/b'|create a/b --limit 1
		bad name ''|remove ''
		bad name|list $(printf '%064d' 0)
		from 0 to 1048576, not '1048577'|create $S --limit 1048577
		not '-1'|create $S --limit -1
		not '18446744073709551617'|create $S --limit 18446744073709551617
		not '0x10'|create $S --limit 0x10
		--mode must be octal|create $S --limit 1 --mode 0668
		--mode must be octal|create $S --limit 1 --mode 1777
		leave out --limit|create $S --limit 1 --slots a
		--per-slot needs --slots|create $S --limit 1 --per-slot 2
		--slots is empty|create $S --slots ''
		empty label|create $S --slots a,,b
		'a b' has a space|create $S --slots 'a b'
		'a' is given twice|create $S --slots a,b,a
		label of 256 bytes|create $S --slots $(printf '%0256d' 0)
		more than 4096 labels|create $S --slots $(seq -s, 4097)
		pass the largest limit|create $S --slots a,b --per-slot 524289
		so no --slots|create $S --slots a --unowned
		--initial needs --unowned|create $S --limit 2 --initial 1
		--initial 3 is more than --limit 2|create $S --limit 2 --unowned --initial 3
		unless 'unlimited'|create $S --limit 1 --max-waiters many
		fifo, fair or any, not 'lifo'|create $S --limit 1 --order lifo
		--per-user, unless 'unlimited', must be|create $S --limit 1 --per-user 0
		--rank must be|create $S --limit 1 --rank 2147483648
		above 0 and at most 366d, not '0'|create $S --limit 1 --max-hold 0
		at most 366d, not '367d'|create $S --limit 1 --max-hold 1 --grace 367d
		--grace needs --max-hold|set $S --max-hold unlimited --grace 1
		--rate must be N/DURATION|create $S --limit 1 --rate 5
		the N of --rate|create $S --limit 1 --rate 0/1s
		the DURATION of --rate|create $S --limit 1 --rate 1/0
		--burst needs --rate|create $S --limit 1 --burst 2
		over 100 years|create $S --limit 1 --rate 1/366d --burst 101
		so no --max-hold|create $S --limit 1 --unowned --max-hold 1
		leave out --owner|create $S --limit 1 --private --owner 0
		--private or --shared, not both|create $S --limit 1 --private --shared
		from -100 to 100, not '-101'|priority $S 1 -101
		N is missing|priority $S 1
		unexpected argument '2'|priority $S 1 -1 2
		--timeout must be|wait -w soon $S
		did you mean 'gate add'|gate ADD g $S /dev/null
		nothing to change|set $S
		only 'ksem create'|set $S --unowned
		unknown column 'colour'|list -o name,colour
		not both|who -J -r
		unexpected argument|metrics $S
		ID is missing|revoke $S
		ID must be a whole number|revoke $S 1x
		'BOGUS' is not a signal|revoke --signal BOGUS $S 1
		--pid must be|acquire --pid 0 $S
		--force or --signal, not both|revoke -f --signal HUP $S 1
		--all goes with --pid|release --pid 1 --all $S:2
		one semaphore at a time|release --pid 1 a,b
		auto, always or never|gate add g $S /dev/null --block sometimes
	EOF
	refuses 1 "$S: no such semaphore" ksem list "$S"
}

test_misuse_of_run_is_125() {
	local cause words

	ok ksem create "$S" --limit 1
	while IFS='|' read -r cause words; do
		eval "refuses 125 ${cause@Q} ksem run $words"
	done <<-EOF
		REQUEST is missing|
		$S: COMMAND is missing|$S --
		unknown option '-z'|-nz $S true
		permits must be a whole number from 1|$S:0 true
		not ''|$S: true
		bad name ''|$S, true
		named twice|$S,$S true
		at most 256 names|$(seq -s, 257) true
		not '-1'|-w -1 $S true
		not '1w'|-w 1w $S true
		not 'nan'|-w nan $S true
		not '.'|-w . $S true
		from 0 to 255|-E 256 $S true
		--note has 256 bytes|--note $(printf '%0256d' 0) $S true
		--env must be VAR|--env 1A $S true
		'other', which is not in the request|--env A=other $S true
	EOF
	shows "$S" grants 0
}

test_messages_carry_no_control_codes() {
	refuses 2 "'a\\x1b[2J\\x0a\\xff'" ksem $'a\e[2J\n\xff'
	refuses 2 "'é\\xc2\\x9b'" env LC_ALL=C.UTF-8 ksem list $'é\xc2\x9b'
}

test_write_errors_fail() {
	refuses 1 'cannot write' sh -c 'exec ksem metrics >/dev/full'
}

run_tests "$@"
