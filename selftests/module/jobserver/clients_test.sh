#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Unmodified build tools under "ksem run --jobserver", as ordinary users. Each compile step has
# the witness driver open, which counts them, and waits until the test lets it finish.
# shellcheck disable=SC2016,SC2317 # for other shells and for make; called by name
# shellcheck source=selftests/module/jobserver/lib.sh
. "$(dirname "$0")/lib.sh"

WITNESS=/sys/module/ksem_witness/parameters
LIMIT=3

printf '#!/bin/sh\nexec flock -s %s/hold-back true 9</dev/ksem-witness\n' "$scratch" |
	install /dev/stdin "$scratch/bin/compile"
: >"$scratch/hold-back"
mkdir "$scratch/only-new"
for program in flock sh true; do ln -s "$(type -P $program)" "$scratch/only-new"; done

witness_has() {
	read -r out <"$WITNESS/$1"
	[ "$out" = "$2" ]
}

# new_pool [CREATE_OPTION..]: compile steps will not finish before `go_on`.
new_pool() {
	ksem create "$S" --limit $LIMIT --mode 0666 "$@" || fail 'cannot create'
	echo 100 >$WITNESS/capacity
	echo 0 >$WITNESS/close_ms
	hold_back
	printf 'all: 1 2 3 4 5\n1 2 3 4 5:\n\t@compile\n' >Makefile
	{ printf 'rule cc\n command = compile\n' && printf 'build %s: cc\n' 1 2 3 4 5; } >build.ninja
}

hold_back() {
	await witness_has users 0
	echo 0 >$WITNESS/peak
	exec {lock}<"$scratch/hold-back"
	flock "$lock"
}

go_on() {
	flock -u "$lock"
}

# settled STEPS: that many run, and the last build asks for more.
settled() {
	! is_gone "$job" || fail "the build ended early: $(<"$job.log")"
	witness_has users "$1" && capture ksem list -rno held,waiters "$S" && [[ $out = "$1 "[1-9] ]]
}

# The build that was started last runs exactly as many steps at once as there are permits.
fills_the_pool() {
	await settled $LIMIT
	go_on
	finish "$job" 0
	[[ $out != *[Ww]arning* ]] || fail "$out"
	witness_has peak $LIMIT || fail "$out steps ran at once"
	await_counts "$S" 0 0
	hold_back
}

# nested OUTER INNER..: OUTER is a make or a ninja, whose one step is INNER.
nested() {
	if [[ $1 = *ninja ]]; then
		printf 'rule sub\n command = %s\nbuild inner: sub\n' "${*:2}" >outer
	else
		printf 'inner:\n\t%s\n' "${*:2}" >outer
	fi
	build $ALICE "$1" -f outer
	fills_the_pool
}

test_make_alone_and_in_itself() {
	new_pool
	build $ALICE make
	fills_the_pool
	nested make '$(MAKE)'
}

test_a_shell_covers_its_builds_and_a_container_has_its_own_proc() {
	new_pool
	build $ALICE bash -c 'exec 3<&- 4<&-; make -n >/dev/null && make; exit'
	fills_the_pool
	start become $BOB unshare --user --map-root-user --mount --ipc --net --pid --fork --mount-proc \
		ksem run --jobserver "$S" -- "$([ -e "$NEW/ninja" ] && echo "$NEW/ninja" || echo make)"
	fills_the_pool
}

test_who_shows_each_build_and_a_new_limit_resizes_it() {
	new_pool --order fair
	start become $ALICE ksem run --jobserver --note kernel --priority -1 "$S" -- make
	await settled 3
	prints $'holding 1 make call kernel\nholding 2 make jobserver kernel\nwaiting 1 make jobserver kernel' \
		ksem who -rno state,permits,command,via,note "$S"
	ok ksem who -rno priority "$S"
	contains "$out" -1
	ok ksem set "$S" --limit 4
	await settled 4
	ok ksem kill --user $ALICE "$S"
	await witness_has users 0
	await_counts "$S" 0 0
}

test_three_users_share_the_limit_with_a_link_step_on_another_semaphore() {
	local user builds=()

	new_pool --order fair
	ok ksem set "$S" --limit 4
	ok ksem create "$S.link" --limit 1 --mode 0666
	printf 'link: a b\na b: all\n\t@+ksem run %s -- make -s 1 2\n' "$S.link" >>Makefile
	for user in $ALICE $BOB $CAROL; do
		build "$user" make link
		builds+=("$job")
	done
	await witness_has users 4
	go_on
	for job in "${builds[@]}"; do finish "$job" 0; done
	witness_has peak 4 || fail "$out steps ran at once"
	await_counts "$S" 0 0
}

test_a_killed_make_returns_its_tokens_while_its_job_goes_on() {
	local pid

	new_pool
	build $ALICE sh -c 'make; exec sleep infinity'
	await settled 3
	ok ksem who -rno via,pid "$S"
	pid=${out##* }
	kill -KILL "$pid"
	await_counts "$S" 1 0
	go_on
}

test_gcc_spreads_link_time_optimization() {
	new_pool
	printf 'int f%s(void) { return 0; }\n' 1 2 3 4 >library.c
	ok gcc -flto -fPIC -c library.c
	printf '#!/bin/sh\ncompile && exec %s "$@"\n' "$(type -P as)" | install /dev/stdin as
	build $ALICE gcc -B. -shared -nostdlib -flto=jobserver -flto-partition=max library.o -o library.so
	fills_the_pool
	ok nm library.so
	contains "$out" 'T f1' 'T f4'
}

test_other_makeflags_stay() {
	local flags wanted

	new_pool
	while IFS='|' read -r flags wanted; do
		ok env MAKEFLAGS="$flags" ksem run --jobserver "$S" -- printenv MAKEFLAGS
		out=${out/ -j3 --jobserver-auth=+([^ ])/ POOL}
		out=${out% KSEM_JOBSERVER=1\\ --jobserver-auth=fifo:/proc/+([0-9])/fd/+([0-9])}
		equal "${out% --}" "$wanted"
	done <<-'END'
		| POOL
		-j 32	--jobs=4 -l8| -l8 POOL
		ks -j8 --jobserver-auth=3,4 -Ia\ -j2 -- CC=cc\ -j4 V=1|ks -Ia\ -j2 POOL -- CC=cc\ -j4 V=1
		k -- KSEM_JOBSERVER=1\ --jobserver-auth=fifo:/gone V=1\|k POOL -- V=1
	END
	printf 'all:\n\techo $(V)\n' >Makefile
	prints 'a b' env MAKEFLAGS='s -- V=a\ b' ksem run --no-fork --jobserver "$S" -- make
}

test_it_says_what_will_ignore_the_pool() {
	local option

	new_pool
	for option in -j4 -j -nj2 --jobs=2; do
		expect 0 ksem run --jobserver "$S" -- make -n "$option"
		contains "$err" "$S: with '$option', make ignores the jobserver"
	done
	ok ksem run --jobserver "$S" -- make -n -Ijobs
	printf '#!/bin/sh\necho 1.12.1\n' | install /dev/stdin ninja
	expect 0 ksem run --jobserver "$S" -- ./ninja
	contains "$err" 'ninja 1.12 ignores the jobserver'
	ok ksem create "$S.slots" --slots a,b
	refuses 125 'it has slots' ksem run --jobserver "$S.slots" -- true
	refuses 125 'priority' as $ALICE ksem run --jobserver --priority 1 "$S" -- true
}

test_new_make_and_ninja_alone() {
	new_pool
	build $ALICE "$NEW/make"
	fills_the_pool
	build $ALICE "$NEW/ninja"
	fills_the_pool
}

test_new_and_old_tools_in_each_other() {
	new_pool
	nested "$MAKE" "$NEW/ninja"
	nested "$NEW/ninja" "$MAKE"
	nested "$NEW/make" "+$MAKE"
	[ -n "${KSEM_THOROUGH:-}" ] || return 0
	nested "$MAKE" "+$NEW/make"
	nested "$NEW/make" "$NEW/ninja"
	nested "$NEW/ninja" "$NEW/make"
	nested "$NEW/ninja" "$NEW/ninja"
}

test_new_tools_alone_on_the_path_need_no_descriptors() {
	new_pool
	printf 'inner:\n\t@make -s\n' >outer
	start become $ALICE env PATH="$NEW:$scratch/bin:$scratch/only-new" ksem run --jobserver "$S" -- \
		"$BASH" -c 'exec 100<&- 101<&- 102<&- 103<&-; make -f outer'
	fills_the_pool
}

# tokens_are MAKE NINJA
tokens_are() {
	capture ksem who -rno state,via,command,permits "$S"
	[[ $out$'\n' = *"holding jobserver make $1"$'\n'* && $out$'\n' = *"holding jobserver ninja $2"$'\n'* ]]
}

test_new_ninja_gains_its_half_beside_a_make_of_the_same_user() {
	new_pool
	ok ksem set "$S" --limit 6
	sleepers 999 1
	build $ALICE make -r
	await_counts "$S" 6 1
	build $ALICE "$NEW/ninja"
	await tokens_are 2 2
	ok ksem kill --user $ALICE "$S"
}

# A workspace of four libraries, each of which is compiled through `compile`.
new_workspace() {
	local crate

	export PATH=$RUST:$PATH CARGO_HOME=$PWD/home RUSTC_WRAPPER=$PWD/wrapper
	printf '#!/bin/sh\ncase "$3" in lib?) compile ;; esac\nexec "$@"\n' | install /dev/stdin wrapper
	printf '[workspace]\nresolver = "2"\nmembers = ["lib?"]\n' >Cargo.toml
	for crate in lib{1,2,3,4} script; do
		mkdir -p "$crate/src"
		printf '[package]\nname = "%s"\nedition = "2021"\n' "$crate" >"$crate/Cargo.toml"
		echo '#![no_std]' >"$crate/src/lib.rs"
	done
}

test_cargo_alone_and_in_make_and_ninja() {
	local outer cargo=(cargo check -q --offline)

	new_pool
	new_workspace
	build $ALICE "${cargo[@]}"
	fills_the_pool
	for outer in "$MAKE" "$NEW/make" "$NEW/ninja"; do
		rm -r target
		nested "$outer" "${cargo[@]}"
	done
}

test_cargo_without_its_descriptors_runs_one_step_at_a_time() {
	new_pool
	new_workspace
	go_on
	echo 500 >$WITNESS/close_ms
	CARGO_BUILD_JOBS=4 build $ALICE bash -c 'exec 100<&- 101<&- 102<&- 103<&- cargo check -q --offline'
	finish "$job" 0
	witness_has peak 1 || fail "$out steps ran at once"
}

test_cargo_has_make_and_ninja_in_a_build_script() {
	local tool

	new_pool
	new_workspace
	printf '[workspace]\nresolver = "2"\nmembers = ["script"]\n' >Cargo.toml
	: >script/build.rs
	# An emulated guest takes long to link a build script, so this one is put in its place.
	install /dev/stdin build-script <<-'END'
		#!/bin/sh
		echo cargo::rerun-if-env-changed=TOOL
		case $TOOL in *make) export MAKEFLAGS="$CARGO_MAKEFLAGS" ;; esac
		exec "$TOOL" -C ..
	END
	install /dev/stdin wrapper <<-'END'
		#!/bin/bash
		[[ $* =~ build_script_build.*extra-filename=([^ ]*).*--out-dir\ ([^ ]*) ]] || exec "$@"
		cp build-script "${BASH_REMATCH[2]}/build_script_build${BASH_REMATCH[1]}"
	END
	for tool in "$MAKE" "$NEW/make" "$NEW/ninja"; do
		build $ALICE env TOOL="$tool" cargo check -q --offline
		fills_the_pool
	done
}

shopt -s extglob
mapfile -t tests < <(sed -n 's/^test_\([a-z0-9_]*\)() .*/\1/p' "$0")
# leave_out PREFIX WHY
leave_out() {
	echo "# Left out: $2."
	mapfile -t tests < <(printf '%s\n' "${tests[@]}" | grep -v "^$1")
}
[ -e "$NEW/ninja" ] || leave_out new_ 'make 4.4 and ninja 1.13, which get-tools needs micromamba for'
[[ -n ${KSEM_THOROUGH:-} && -e $RUST/cargo && -e $NEW/ninja ]] ||
	leave_out cargo_ 'cargo, which needs KSEM_THOROUGH=1 and micromamba'
[ $# = 0 ] || tests=("$@")

read -r capacity <$WITNESS/capacity
read -r close_ms <$WITNESS/close_ms
trap 'echo "$capacity" >$WITNESS/capacity; echo "$close_ms" >$WITNESS/close_ms; rm -rf "$scratch"' EXIT
run_tests "${tests[@]}"
