# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the tests read the variables set here
#
# For tests that run build tools. Those in $NEW and $RUST are from get-tools, and may be missing.
# shellcheck source=selftests/lib/command.sh
. "$KSEM_TOP/selftests/lib/command.sh"

TOOLS=${KSEM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ksem}/build-tools
NEW=$TOOLS/make-ninja/bin RUST=$TOOLS/rust/bin
MAKE=$(command -v make)
unset MAKEFLAGS MFLAGS MAKELEVEL

# build USER COMMAND..
build() {
	start become "$1" ksem run --jobserver "$S" -- "${@:2}"
}

# sleepers COUNT SECONDS: a build of that many steps, for make and for ninja.
sleepers() {
	local steps

	steps=$(seq -s ' ' "$1")
	printf 'all: %s\n%s:\n\t@sleep %s\n' "$steps" "$steps" "$2" >Makefile
	# shellcheck disable=SC2086 # a list
	{ printf 'rule cc\n command = sleep %s\n' "$2" && printf 'build %s: cc\n' $steps; } >build.ninja
}
