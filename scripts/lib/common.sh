# shellcheck shell=bash
# What every script shares. Sourcing it moves to the top of the checkout.

set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

export WHYSTW_CACHE=${WHYSTW_CACHE:-$HOME/.cache/whystw}
export PATH=$PATH:/usr/sbin:/sbin

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# Prints the comment at the top of the running script, and exits.
usage() {
	sed -n '2,/^[^#]/s/^# \?//p' "scripts/${0##*/}" >&2
	exit 2
}

# debian_arch ARCH: Debian's name for one of uname's architectures.
debian_arch() {
	case $1 in
	x86_64) echo amd64 ;;
	aarch64) echo arm64 ;;
	*) die "$1 is not supported: only x86_64 and aarch64 are" ;;
	esac
}

# cached NAME COMMAND...: fills $WHYSTW_CACHE/NAME by running `COMMAND... DIRECTORY`, unless that
# same command has filled it before. An interrupted run leaves no stamp, so it is done again.
cached() {
	local dir=$WHYSTW_CACHE/$1 recipe=${*:2}

	mkdir -p "${dir%/*}"
	(
		flock 9
		if [[ ! -f $dir/.recipe || $(<"$dir/.recipe") != "$recipe" ]]; then
			say "fetching $1"
			rm -rf "$dir"
			"${@:2}" "$dir"
			echo "$recipe" >"$dir/.recipe"
		fi
	) 9>"${dir%/*}/.${dir##*/}.lock"
}
