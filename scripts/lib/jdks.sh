# shellcheck shell=bash
# The JDKs that the live tests trace, each at $WHYSTW_CACHE/jdk/NAME/bin/java.

# link_jdk NAME HOME
link_jdk() {
	local link=$WHYSTW_CACHE/jdk/$1

	[[ $(readlink "$link") != "$2" ]] || return 0
	"$2/bin/java" -version 2>/dev/null || die "$2/bin/java does not run"
	mkdir -p "${link%/*}"
	ln -sfn "$2" "$link"
}

# Debian 13 has no JDK 17, but runs that of Debian 12.
setup_debian_jdk() {
	local home
	home=/usr/lib/jvm/java-17-openjdk-$(debian_arch "$(uname -m)")

	if [[ $(debian_release) == 13 ]]; then
		cached downloads/jdk-bookworm-17 fetch_root "$(uname -m)" openjdk-17-{jre,jdk}-headless
		home=$WHYSTW_CACHE/downloads/jdk-bookworm-17$home
	else
		install_packages openjdk-17-jdk-headless
	fi
	link_jdk 17 "$home"
}

# fetch_conda_jdk VERSION DIRECTORY
fetch_conda_jdk() {
	micromamba create -q -y -r "$WHYSTW_CACHE/conda" -p "$2" --override-channels \
		-c conda-forge --no-deps "openjdk=$1" >/dev/null
	ln -s "$(dirname "$(realpath "$2/bin/java")")/.." "$2/home"
}

# sid_recent_version ARCH: the oldest release from 26 on. sid drops old ones, and its newest is an
# early-access build.
sid_recent_version() {
	suite_apt sid "$1" apt-cache pkgnames openjdk- |
		sed -n 's/^openjdk-\([0-9]*\)-jdk-headless$/\1/p' | sort -n |
		awk '$1 >= 26 && !found++'
}

# unpack_sid_java jre|jdk VERSION ARCH ROOT DIRECTORY: into ROOT/DIRECTORY, to be run with ROOT as
# the root. It runs on sid's C library, unpacked beside it. Only the launchers are patched for that:
# libjvm.so stays as Debian built it.
unpack_sid_java() {
	local version=$2 arch=$3 root=$4 dir=$5 packages home libraries loader program

	open_suite sid "$arch"
	[[ $version != recent ]] || version=$(sid_recent_version "$arch")
	packages=("openjdk-$version-jre-headless" libc6 libstdc++6 libgcc-s1 zlib1g)
	[[ $1 == jre ]] || packages+=("openjdk-$version-jdk-headless")
	unpack_packages sid "$arch" "${packages[@]}" "$root$dir"
	confine_links "$root$dir"

	home=usr/lib/jvm/java-$version-openjdk-$(debian_arch "$arch")
	libraries=$dir/usr/lib/$arch-linux-gnu
	loader=$libraries/$(basename "$root$libraries"/ld-linux-*.so.*)
	find "$root$dir/$home" -type f \( -path "*/$home*/bin/*" -o -name jspawnhelper \) |
		while read -r program; do
			[[ $(head -c 4 "$program") == *ELF ]] || continue
			patchelf --set-interpreter "$loader" "$program"
			patchelf --force-rpath \
				--set-rpath "$(patchelf --print-rpath "$program"):$libraries" "$program"
		done
	ln -s "$home" "$root$dir/home"
}

# fetch_sid_jdk VERSION DIRECTORY
fetch_sid_jdk() {
	unpack_sid_java jdk "$1" "$(uname -m)" '' "$2"
}

# fetch_unstripped_jdk VERSION DIRECTORY: sid's, with libjvm.so's symbols put back.
fetch_unstripped_jdk() {
	local library id

	install_packages elfutils
	fetch_sid_jdk "$1" "$2"
	unpack_packages sid "$(uname -m)" "openjdk-$1-dbg" "$2/debug"
	library=$(find "$2/usr/lib/jvm" -type f -path '*/server/libjvm.so')
	id=$(eu-readelf -n "$library" | sed -n 's/.*Build ID: //p')
	eu-unstrip -o "$library.new" "$library" "$2/debug/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	mv "$library.new" "$library"
}

# setup_jdk NAME conda|sid|unstripped VERSION
setup_jdk() {
	cached "downloads/jdk-$2-$3" "fetch_$2_jdk" "$3"
	link_jdk "$1" "$WHYSTW_CACHE/downloads/jdk-$2-$3/home"
}

setup_jdks() {
	local version

	setup_debian_jdk
	install_packages patchelf
	for version in 25 21 11 8; do
		if command -v micromamba >/dev/null; then
			setup_jdk "$version" conda "$version"
		elif [[ -x $WHYSTW_CACHE/jdk/$version/bin/java ]]; then
			continue
		elif ((version > 8)); then
			setup_jdk "$version" sid "$version"
		else
			setup_jdk "$version" unstripped "$version"
		fi
	done
	setup_jdk 26 sid recent
	setup_jdk 8-stripped sid 8
}

setup_newest_jdks() {
	setup_jdk 27 sid 27
	setup_jdk 28 sid 28
}
