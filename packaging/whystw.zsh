#compdef whystw

_whystw_pids() {
	local -a pids=(${(f)"$(pgrep -x java)"})

	(($#pids)) && _values -s , 'JVM' $pids
}

local -a commands=(
	'list:the JVMs here, and what can be traced in each'
	'check:what this kernel and these privileges allow'
	'top:the JVMs here, worst first, live'
	'stat:a one-shot diagnosis'
	'diff:two recordings or logs, problem by problem'
	'trace:a line for each pause or stall, as it happens'
	'hist:histograms for each thread'
	'record:save a recording'
	'report:write an HTML, Trace Event, folded or hlog report'
	'serve:serve Prometheus metrics'
)
local -a specs=(
	'--json[print JSON Lines]'
	'(-o --output)'{-o+,--output=}'[write the result to a file]:file:_files'
	'(-v --verbose)'{-v,--verbose}'[say what is being done]'
	'(- *)'{-h,--help}'[print help]'
)

if ((CURRENT == 2)); then
	if [[ $PREFIX == -* ]]; then
		_arguments '(- *)'{-h,--help}'[print help]' '(- *)--version[print the version]'
	else
		_describe command commands
	fi
	return
fi

local -i program=${words[(i)--]}
if ((program < CURRENT)); then
	shift $program words
	((CURRENT -= program))
	_normal
	return
fi

[[ $words[2] == (list|check) ]] || specs+=(
	'(--all)'{-p+,--pid=}'[only these JVMs]:pid or name:_whystw_pids'
)
[[ $words[2] == (check|diff) ]] || specs+=(
	'--namespace=[only JVMs in these Kubernetes namespaces]:namespaces'
	'--cgroup=[only JVMs below these cgroups or units]:cgroups'
)
[[ $words[2] == (list|check|diff) ]] || specs+=(
	'(-p --pid *)--all[trace every JVM, including later ones]'
	'(-d --duration)'{-d+,--duration=}'[stop after this long]:time'
	"--buffer=[the ring buffer's size]:size"
	'--stalls=[trace waits outside safepoints from this long]:time:(off 10ms)'
)
[[ $words[2] == (list|check|top|diff) ]] || specs+=(
	"--log=[the JVM's own safepoint log]:file:_files"
	'--record=[also save a recording]:file:_files'
	'--keep=[record into a folder of at most this size]:size'
)
[[ $words[2] == (list|check|top) ]] || specs+=(
	'--since=[only from this moment on]:time'
	'--until=[only up to this moment]:time'
	'*:recording or log:_files'
)
case $words[2] in
stat) specs+=(
	'--top=[how many safepoints to explain]:count'
	'--by=[what slowest means]:ranking:(total reach delay)'
	'--budget=[fail when over these limits]:limits'
) ;;
top) specs+=('(-I --interval)'{-I+,--interval=}'[draw at this interval]:time') ;;
report) specs+=('--format=[the format of the report]:format:(html json folded hlog)') ;;
trace) specs+=('--min=[leave out shorter safepoints]:time') ;;
hist) specs+=(
	'--metric=[what to count]:metric:(arrive resume stopped runqueue stall)'
	'(-t --tid)'{-t+,--tid=}'[only this thread]:tid'
	'(-I --interval)'{-I+,--interval=}'[print at this interval]:time'
) ;;
serve) specs+=(
	'--listen=[where to listen]:address and port'
	'--min=[print no line for a shorter wait]:time'
	'--tiers[sample for contention in tier-3 code]'
) ;;
esac

shift words
((CURRENT--))
_arguments -s $specs
