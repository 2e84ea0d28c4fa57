#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Labels: which a job gets, and how it is told.
# shellcheck disable=SC2016 # the jobs expand their own variables

# shellcheck source=selftests/lib/command.sh
. "$(dirname "$0")/../lib/command.sh"

# slots_of PID: sets $slots from the job's own environment.
slots_of() {
	local variable

	slots=''
	while read -rd '' variable; do
		[[ $variable != KSEM_SLOTS=* ]] || slots=${variable#*=}
	done <"/proc/$1/environ"
}

# gets LABELS: the next job gets these.
gets() {
	hold "$S"
	await slots_known
	equal "$slots" "$1"
}

# A job has its new name a moment before it has its new environment.
slots_known() {
	slots_of "$job"
	[ -n "$slots" ]
}

test_jobs_spread_over_four_gpus() {
	local gpu on_gpu=()

	ok ksem create "$S" --slots 0,1,2,3 --per-slot 2
	for gpu in 0 1 2 3 0 1 2 3; do
		gets $gpu
		on_gpu[gpu]=$job
	done
	expect 75 ksem run -n "$S" true
	start exec ksem run --env CUDA_VISIBLE_DEVICES "$S" printenv CUDA_VISIBLE_DEVICES
	await_counts "$S" 8 1
	stop "${on_gpu[2]}"
	finish "$job" 0
	equal "$out" 2
}

test_a_dropped_label_drains() {
	local on_a

	ok ksem create "$S" --slots a,b --per-slot 2
	gets a
	on_a=$job
	ok ksem set "$S" --slots b,c
	prints a ksem who -rno slots "$S"
	gets b
	gets c
	stop "$on_a"
	gets b
	gets c
	expect 75 ksem run -n "$S" true
}

test_each_label_is_listed_once() {
	ok ksem create "$S.a" --slots x,y --per-slot 2
	ok ksem create "$S.b" --slots y,z
	prints x,y ksem run "$S.a:4" printenv KSEM_SLOTS
	prints x,y,z ksem run "$S.a:3,$S.b:2" printenv KSEM_SLOTS
}

test_without_slots_no_label_is_passed_on() {
	ok ksem create "$S" --limit 1
	KSEM_SLOTS=stale prints unset ksem run "$S" sh -c 'echo "${KSEM_SLOTS-unset}"'
	refuses 125 "$S: it has no slots" ksem run --env V "$S" echo ran
}

test_env_picks_one_name() {
	ok ksem create "$S.gpu" --slots 0,1
	ok ksem create "$S.port" --slots ttyA
	ok ksem create "$S.disk" --limit 1
	prints $'0,1\nttyA' ksem run --env "G=$S.gpu" --env "P=$S.port" "$S.port,$S.gpu:2" printenv G P
	prints 0 ksem run --env G "$S.disk,$S.gpu" printenv G
	refuses 125 '--env G=NAME' ksem run --env G "$S.gpu,$S.port" true
}

run_tests "$@"
