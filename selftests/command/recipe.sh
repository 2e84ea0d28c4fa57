# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the tests that run the code blocks of the docs.

# recipe HEADING NAME: write the section's blocks to the files 1, 2, .., with any $S for NAME.
# The page is docs/recipes.md, or the one that RECIPES names.
recipe() {
	local line section='' count=0 file=''

	while IFS= read -r line; do
		case $line in
		'## '*) section=${line#'## '} ;;
		'```') file= ;;
		'```'*) [ "$section" != "$1" ] || file=$((++count)) ;;
		*)
			line=${line//" $2"/" ${S:-$2}"} line=${line//"\"$2\""/"\"${S:-$2}\""}
			[ -z "$file" ] || echo "$line" >>"$file"
			;;
		esac
	done <"$KSEM_TOP/docs/${RECIPES:-recipes.md}"
	[ $count -gt 0 ] || { echo "# no code under '$1'"; exit 1; }
	PATH=$PWD:$PATH
}

# program NAME TEXT: stands in for a program of the reader's.
program() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod 755 "$1"
}

# block PAGE TEXT: print the one code block of docs/PAGE.md, or of the README, that has TEXT.
# A ^ stands for the block's start. `make lint` finds these calls, so put TEXT in single quotes.
block() {
	local file=$KSEM_TOP/docs/$1.md

	[ "$1" != README ] || file=$KSEM_TOP/README.md
	awk -v wanted="$2" '
		/^```$/ && inside { if (index("^" text, wanted)) { found++; chosen = text } }
		/^```/ { inside = !inside; text = ""; next }
		{ text = text $0 "\n" }
		END { if (found != 1) exit 1; printf "%s", chosen }' "$file" ||
		{ echo "# not exactly one block of $file has '$2'" >&2; exit 1; }
}
