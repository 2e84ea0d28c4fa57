# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Completion for ksem(1). Options and columns come from the command's own help.

# _ksem_offer COMPGEN_ARGUMENT..
_ksem_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

# _ksem_offer_item columns|names WORDS: for the last item of a comma-joined list.
_ksem_offer_item() {
	local before=${current%"${current##*[,+]}"}

	[ "$1" = columns ] || before=${current%"${current##*,}"}
	current=${current#"$before"} _ksem_offer -P "$before" -W "$2"
}

_ksem_help() {
	"$program" "${subcommand[@]}" --help 2>/dev/null
}

_ksem_names() {
	"$program" list -rno name 2>/dev/null
}

_ksem_takes_value() {
	case $1 in
	--tree | --unowned | --force | --json | --raw | --noheadings | --nonblock | --quiet) false ;;
	--help | -- | --*=*) false ;;
	--* | -*[wEo]) true ;;
	*) false ;;
	esac
}

_ksem_value() {
	case $1 in
	--owner) _ksem_offer -u ;;
	--group) _ksem_offer -g ;;
	--signal) _ksem_offer -A signal ;;
	--block) _ksem_offer -W 'auto always never' ;;
	--max-waiters) _ksem_offer -W unlimited ;;
	--output | -*o)
		_ksem_offer_item columns "$(_ksem_help | sed -n 's/^  \([A-Z_]\+\) .*/\L\1/p')" ;;
	esac
}

_ksem_files() {
	compopt -o default
}

_ksem_operand() {
	case ${subcommand[*]}:${#operands[@]} in
	run:0 | acquire:0) _ksem_offer_item names "$(_ksem_names)" ;;
	run:1) _ksem_offer -c ;;
	run:* | apply:0 | 'gate add:2') _ksem_files ;;
	list:* | who:* | set:0 | remove:0 | release:0 | revoke:0 | 'gate add:1')
		_ksem_offer -W "$(_ksem_names)" ;;
	revoke:1) _ksem_offer -W "$("$program" who -rno id -- "${operands[0]}" 2>/dev/null)" ;;
	'gate add:0' | 'gate remove:0')
		_ksem_offer -W "$("$program" gate list -rno gate 2>/dev/null)" ;;
	esac
}

_ksem() {
	local program=$1 current=$2 words word option='' subcommand=() operands=() ended=''

	# Not COMP_WORDS, which is also cut at the : of NAME:N and the = of VAR=NAME.
	read -ra words <<<"${COMP_LINE:0:COMP_POINT}."
	for word in "${words[@]:1:${#words[@]}-2}"; do
		if [[ ${subcommand[*]} =~ ^(gate)?$ ]]; then
			subcommand+=("$word")
		elif [ -n "$option" ]; then
			option=
		elif [[ -n $ended || $word != -* ]]; then
			operands+=("$word")
			[ "${subcommand[*]}:${#operands[@]}" != run:2 ] || ended=yes
		elif [ "$word" = -- ]; then
			ended=yes
		elif _ksem_takes_value "$word"; then
			option=$word
		fi
	done
	[[ -n $ended || ${words[-1]} != --*=* ]] || option=${words[-1]%%=*}

	COMPREPLY=()
	if [ ${#subcommand[@]} = 0 ]; then
		_ksem_offer -W 'run create set remove acquire release list who metrics revoke gate
			apply --help --version'
	elif [ "${subcommand[*]}" = gate ]; then
		_ksem_offer -W 'add remove list'
	elif [ -n "$option" ]; then
		_ksem_value "$option"
	elif [[ -z $ended && $current = -* ]]; then
		_ksem_offer -W "--help $(_ksem_help | sed -n 's/^  \(-., \| *\)\(--[a-z-]*\).*/\2/p')"
	else
		_ksem_operand
	fi
	return 0
}

complete -F _ksem ksem
