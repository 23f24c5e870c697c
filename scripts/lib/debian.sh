# shellcheck shell=bash
# Debian's packages: installed on this machine, or unpacked from another suite or architecture.

need_root() {
	((EUID == 0)) || die "run as root to $*"
}

# One source that cannot be reached is no reason to stop: if it mattered, the next step says so.
update_host_lists() {
	apt-get -qq update || say "some apt sources could not be read; going on with the rest"
}

# The major version of Debian on this machine, or nothing on another system.
debian_release() {
	# shellcheck disable=SC1091 # the machine's own
	(. /etc/os-release && [[ $ID == debian ]] && echo "${VERSION_ID-}") 2>/dev/null || true
}

is_known_debian() {
	[[ $(debian_release) == 1[23] ]]
}

# install_packages PACKAGE...
install_packages() {
	local installed package missing=()

	installed=$(dpkg-query -W -f '${db:Status-Status}:${Package}\n' "$@" 2>/dev/null || true)
	for package; do
		[[ $'\n'$installed$'\n' == *$'\n'installed:$package$'\n'* ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0

	is_known_debian ||
		die "this is not Debian 12 or 13. Install what Debian calls ${missing[*]}, then run make"
	need_root "install ${missing[*]}"
	say "installing ${missing[*]}"
	update_host_lists
	DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300 \
		-o Dpkg::Use-Pty=0 --no-install-recommends install "${missing[@]}" >/dev/null
}

host_mirrors() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian'
}

debian_mirror() {
	local mirrors

	[[ -n $(host_mirrors) ]] || update_host_lists >&2
	mirrors=$(host_mirrors)
	[[ -n $mirrors ]] || die "this machine's apt sources name no Debian mirror"
	echo "${mirrors%%$'\n'*}"
}

# suite_apt SUITE ARCH TOOL ARGS...: runs apt-get or apt-cache on a private state, which leaves the
# machine's own sources as they are.
suite_apt() {
	local state=$WHYSTW_CACHE/apt/$1-$2 arch
	arch=$(debian_arch "$2")

	"$3" -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/none" \
		-o "Dir::State::Lists=$state/lists" -o "Dir::State::status=/dev/null" \
		-o "Dir::Cache=$state" -o "Dir::Cache::pkgcache=pkgcache.bin" \
		-o "APT::Architecture=$arch" -o "APT::Architectures=$arch" \
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3 \
		"${@:4}"
}

# open_suite SUITE ARCH: fetches its index, unless that is less than an hour old.
open_suite() {
	local state=$WHYSTW_CACHE/apt/$1-$2 mirror

	[[ -z $(find "$state/fetched" -mmin -60 2>/dev/null) ]] || return 0
	mirror=$(debian_mirror)
	mkdir -p "$state/lists/partial" "$state/none"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
		>"$state/sources.list"
	suite_apt "$1" "$2" apt-get -qq --error-on=any update
	touch "$state/fetched"
}

# unpack_packages SUITE ARCH PACKAGE... DIRECTORY: only these, without what they depend on.
unpack_packages() {
	local dir=${*: -1} deb

	open_suite "$1" "$2"
	mkdir -p "$dir/.debs"
	(cd "$dir/.debs" && suite_apt "$1" "$2" apt-get -qq download "${@:3:$#-3}")
	for deb in "$dir"/.debs/*.deb; do
		dpkg-deb -x "$deb" "$dir"
		dpkg-deb -W "$deb" >>"$dir/.versions"
	done
	rm -r "$dir/.debs"
}

# Points the absolute symbolic links under a directory at that directory's own files.
confine_links() {
	local link

	find "$1" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$1$(readlink "$link")" "$link"
	done
}
