# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Completion for ksem(1). Subcommands, options and columns come from the command's own help.

# _ksem_offer COMPGEN_ARGUMENT..
_ksem_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

# _ksem_offer_item SEPARATORS WORD..: for the last item of a list. Other users choose
# labels, and compgen -W would expand them, so this compares them itself.
_ksem_offer_item() {
	local item=${current##*["$1"]} word

	for word in "${@:2}"; do
		[[ $word = "$item"* && $word != *[![:alnum:]._@+/:=-]* ]] &&
			COMPREPLY+=("${current%"$item"}$word")
	done
}

# _ksem_offer_cells SUBCOMMAND.. -o COLUMN [NAME]: the items of a comma-joined list.
_ksem_offer_cells() {
	local cells

	IFS=$',\n' read -rd '' -a cells < <("$program" "$@" -rn 2>/dev/null)
	_ksem_offer_item , "${cells[@]}"
}

# Fills `described` with each option's line of help, from its value on.
_ksem_read_help() {
	local line pattern='^ +((-.), )?(--[a-z-]+)(.*)'

	while IFS= read -r line; do
		if [[ $line =~ $pattern ]]; then
			options+=("${BASH_REMATCH[3]}")
			described[${BASH_REMATCH[3]}]=${BASH_REMATCH[4]}
			described[${BASH_REMATCH[2]:-none}]=${BASH_REMATCH[4]}
		elif [[ $line =~ ^\ \ ([A-Z_]+)\  ]]; then
			columns+=("${BASH_REMATCH[1],,}")
		fi
	done < <("$program" "${subcommand[@]}" --help 2>/dev/null)
}

# _ksem_subcommands PREFIX: the words that may follow PREFIX.
_ksem_subcommands() {
	"$program" --help 2>/dev/null | sed -n "s/^  $1\([a-z]\+\) .*/\1/p" | uniq
}

_ksem_value() {
	local value

	read -r value _ <<<"${described[$1]-}"
	case $value in
	USER) _ksem_offer -u ;;
	GROUP) _ksem_offer -g ;;
	SIG*) _ksem_offer -A signal ;;
	FILE) compopt -o default ;;
	TIME) _ksem_offer -W 'today yesterday' ;;
	COLUMNS) _ksem_offer_item ,+ "${columns[@]}" ;;
	LABEL* | A,B*) _ksem_offer_cells list -o slots ${name:+"$name"} ;;
	*'|'*) _ksem_offer -W "${value//|/ }" ;;
	*) [[ ${described[$1]-} != *"'unlimited'"* ]] || _ksem_offer -W unlimited ;;
	esac
}

_ksem_operand() {
	case ${subcommand[*]}:${#operands[@]} in
	run:1) _ksem_offer -c ;;
	run:[1-9]* | apply:0 | 'gate add:2' | 'gate plug':*) compopt -o default ;;
	'gate add:0' | 'gate remove:0') _ksem_offer_cells gate list -o gate ;;
	create:* | metrics:* | 'gate list':*) ;;
	*:0 | list:* | who:* | slots:* | watch:* | history:* | usage:* | 'gate add:1')
		_ksem_offer_cells list -o name
		;;
	drain:* | resume:*) _ksem_offer_cells list -o slots "$name" ;;
	revoke:1 | priority:1 | extend:1 | kill:* | wait:*) _ksem_offer_cells who -o id "$name" ;;
	esac
}

_ksem() {
	local program=$1 current=$2 words word name option='' ended='' help=''
	local subcommand=() operands=() options=(--help) columns=()
	local -A described=()

	# Not COMP_WORDS, which is also cut at the : of NAME:N and the = of VAR=NAME.
	read -ra words <<<"${COMP_LINE:0:COMP_POINT}."
	for word in "${words[@]:1:${#words[@]}-2}"; do
		if [[ ${#subcommand[@]} = 0 && $word = help ]]; then
			help=yes
		elif [[ ${subcommand[*]} =~ ^(gate)?$ ]]; then
			subcommand+=("$word")
			[ "${subcommand[*]}" = gate ] || _ksem_read_help
		elif [ -n "$option" ]; then
			option=
		elif [[ -n $ended || $word != -* ]]; then
			operands+=("$word")
			[ "${subcommand[*]}:${#operands[@]}" != run:2 ] || ended=yes
		elif [ "$word" = -- ]; then
			ended=yes
		else
			# Of several short options, only the last can take the next word.
			[[ $word = --* ]] || word=-${word: -1}
			[[ ${described[$word]-} != ' '[!\ ]* ]] || option=$word
		fi
	done
	[[ -n $ended || ${words[-1]} != --*=* ]] || option=${words[-1]%%=*}
	name=${operands[0]-}
	[ "${subcommand[*]}" != 'gate add' ] || name=${operands[1]-}
	name=${name%%[:,=]*}

	COMPREPLY=()
	if [ ${#subcommand[@]} = 0 ]; then
		_ksem_offer -W "$(_ksem_subcommands '') help --help --version"
	elif [ "${subcommand[*]}" = gate ]; then
		_ksem_offer -W "$(_ksem_subcommands 'gate ')"
	elif [ -n "$option" ]; then
		_ksem_value "$option"
	elif [[ -z $ended && $current = -* ]]; then
		_ksem_offer -W "${options[*]}"
	elif [ -z "$help" ]; then
		_ksem_operand
	fi
	return 0
}

complete -F _ksem ksem
