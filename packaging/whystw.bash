# bash completion for whystw(8)
# shellcheck shell=bash

_whystw_words() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Completes the last PID of a list such as 12,34.
_whystw_pids() {
	local before=${1%"${1##*,}"}

	mapfile -t COMPREPLY < <(compgen -P "$before" -W "$(pgrep -x java)" -- "${1##*,}")
}

_whystw() {
	local current=$2 previous=$3 i
	local options='--pid --all --duration --since --until --json --output --log --record --keep'

	options+=' --namespace --cgroup --buffer --stalls --verbose --help'
	COMPREPLY=()
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			if declare -F _command_offset >/dev/null; then
				_command_offset $((i + 1))
			fi
			return
		fi
	done
	if ((COMP_CWORD == 1)); then
		compopt +o default 2>/dev/null
		_whystw_words 'list check top stat diff trace hist record report serve --help --version' "$current"
		return
	fi

	# The shell splits --by=reach into three words.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	case ${COMP_WORDS[1]} in
	list) options='--namespace --cgroup --json --output --verbose --help' ;;
	check) options='--json --output --verbose --help' ;;
	top)
		options='--pid --all --namespace --cgroup --duration --interval --buffer --stalls'
		options+=' --json --output --verbose --help'
		;;
	diff) options='--pid --since --until --json --output --verbose --help' ;;
	stat) options+=' --top --by --budget' ;;
	report) options+=' --format' ;;
	trace) options+=' --min' ;;
	hist) options+=' --metric --tid --interval' ;;
	serve) options+=' --listen --min --tiers' ;;
	esac

	case $previous in
	-o | --output | --log | --record) return ;;
	-p | --pid) _whystw_pids "$current" ;;
	--by) _whystw_words 'total reach delay' "$current" ;;
	--format) _whystw_words 'html json folded hlog' "$current" ;;
	--since | --until | --keep | --budget | --namespace | --cgroup) ;;
	--metric) _whystw_words 'arrive resume stopped runqueue stall' "$current" ;;
	--stalls) _whystw_words 'off 10ms' "$current" ;;
	-d | --duration | --buffer | --top | --min | -t | --tid | -I | --interval | --listen) ;;
	*)
		[[ $current == -* ]] || return 0
		_whystw_words "$options" "$current"
		;;
	esac
	# Only the returns above fall back on file names.
	compopt +o default 2>/dev/null
}

complete -o default -F _whystw whystw
