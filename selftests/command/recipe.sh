# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For the tests that run the code blocks of docs/recipes.md, or of the page that RECIPES names.

# recipe HEADING NAME: write the section's blocks to the files 1, 2, .., with any $S for NAME.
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
