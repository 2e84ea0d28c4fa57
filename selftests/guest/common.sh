# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Shared by the scripts that run on the host: paths, messages, Debian packages.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${KSEM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ksem}
export TOP CACHE
PATH=$PATH:/usr/sbin:/sbin
# A guest's unprivileged users read the cache, and the modules that are built for it.
umask 022

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# hold_lock NAME: wait for other runs that share the cache; held until exit.
hold_lock() {
	local fd

	[[ ${held_locks:-} != *"/$1/"* ]] || return 0
	held_locks+=/$1/
	mkdir -p "$CACHE"
	exec {fd}>"$CACHE/.$1.lock"
	flock "$fd"
}

# when_idle COMMAND..: a guest's CPUs spin while they wait for each other, so work
# that runs beside one takes only the time that it leaves.
when_idle() {
	chrt --idle 0 "$@"
}

# need_packages PACKAGE..: install those that are missing, and say so.
need_packages() (
	local package missing=()

	for package; do
		[ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
			missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	hold_lock packages
	say "installing ${missing[*]}"
	as_root apt-get -qq update >&2 || say "some package lists are stale; going on"
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
		install --no-install-recommends "${missing[@]}" >/dev/null
)

# unpack_packages DIR PACKAGE..: unpack into DIR without installing anything.
unpack_packages() {
	local dir=$1 debs deb

	shift
	say "downloading $*"
	mkdir -p "$dir"
	debs=$(mktemp -d "$dir/debs.XXXXXX")
	(cd "$debs" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@" >&2)
	for deb in "$debs"/*.deb; do
		dpkg-deb -x "$deb" "$dir"
	done
	rm -r "$debs"
}

# Package lists older than a day may name versions that the mirror has dropped.
refresh_package_lists() (
	hold_lock packages
	[ -n "$(find "$CACHE/.lists" -mmin -1440 2>/dev/null)" ] && return
	as_root apt-get -qq update >&2 || say "some package lists are stale; going on"
	touch "$CACHE/.lists"
)

# debian_release: "bookworm" or "trixie" on Debian 12 or 13 for x86-64, and nothing elsewhere.
debian_release() {
	[ "$(uname -m)" != x86_64 ] || ! grep -qx ID=debian /etc/os-release ||
		sed -nE 's/^VERSION_CODENAME=(bookworm|trixie)$/\1/p' /etc/os-release
}

# debian_mirror LABEL: the URL from which apt gets that archive.
debian_mirror() {
	refresh_package_lists
	# shellcheck disable=SC2016 # apt's own syntax
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | grep -m1 . ||
		die "apt has no mirror of $1 among its sources"
}

# debian_sources SUITE: apt's sources for it and for what it builds on, one line each.
debian_sources() {
	local base=${1%-backports} mirror security

	mirror=$(debian_mirror Debian) || exit
	[ "$base" != experimental ] || base=sid
	echo "deb $mirror $base main"
	[ "$base" = "$1" ] || echo "deb $mirror $1 main"
	[[ $base =~ ^(bullseye|bookworm|trixie)$ ]] || return 0
	security=$(debian_mirror Debian-Security) || exit
	echo "deb $security $base-security main"
}

# bootstrap fakeroot|as_root ARGUMENT..: mmdebstrap, reaching the mirror as the host's apt does.
bootstrap() {
	local runner=$1 options

	shift
	need_packages mmdebstrap debian-archive-keyring
	mapfile -t options < <(apt-config dump --no-empty --format '%f "%v"%n' \
		Acquire::http Acquire::https Acquire::Check-Valid-Until Acquire::Check-Date)
	"$runner" mmdebstrap --quiet "${options[@]/#/--aptopt=}" "$@" >&2
}

# extract SUITE ROOT PINNED PACKAGES [OPTION..]: unpack the comma-joined packages into ROOT, with
# all that they need. Those that match PINNED are SUITE's, not those of the suite it builds on.
extract() {
	local sources

	say "downloading $4 of $1"
	sources=$(debian_sources "$1") || return
	printf 'Package: %s\nPin: release n=%s\nPin-Priority: 500\n' \
		"$3" "${1/experimental/rc-buggy}" >"$2.preferences"
	need_packages fakeroot
	bootstrap fakeroot --mode=chrootless --variant=extract --include="$4" "${@:5}" \
		--setup-hook="cp '$2.preferences' \"\$1/etc/apt/preferences.d/pin\"" \
		'' "$2" - <<<"$sources"
}

# inside ROOT [BWRAP_OPTION..] COMMAND..: nothing in there can load a module into this kernel.
inside() {
	local network=(--unshare-net)

	[ -z "${SHARE_NET:-}" ] || network=()
	as_root bwrap --bind "$1" / --dev /dev --proc /proc --unshare-pid "${network[@]}" \
		--cap-add ALL --cap-drop CAP_SYS_MODULE --die-with-parent --clearenv \
		--setenv PATH /usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin --setenv HOME /root \
		--setenv DEBIAN_FRONTEND noninteractive --chdir / "${@:2}"
}

# copy_sources DIR: a copy of the checkout with nothing built, for builds with other flags.
copy_sources() {
	rm -rf "$1"
	mkdir -p "$1"
	tar -C "$TOP" -c --exclude={./build,./.git,'*.o','*.ko','*.mod*','*.have*','.*.cmd'} \
		--exclude={Module.symvers,modules.order} . | tar -C "$1" -x
}

# kbuild KERNEL_DIR DIR MAKE_ARGUMENT..: run a guest kernel's Kbuild on DIR.
kbuild() {
	local kernel=$1 dir=$2 headers=$1/build enter=()

	shift 2
	[ ! -e "$kernel/foreign" ] || set -- ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- "$@"
	if [ -e "$kernel/own-compiler" ]; then
		need_packages bubblewrap
		enter=(bwrap --bind "$kernel/root" / --dev /dev --bind /proc /proc
			--bind "$CACHE" "$CACHE" --bind "$dir" "$dir")
		[ -z "${KSEM_BUILD_TREE:-}" ] || enter+=(--bind "$KSEM_BUILD_TREE" "$KSEM_BUILD_TREE")
		headers=/usr/src/linux-headers-$(<"$kernel/release")
	fi
	# The caller's make variables and job server are not the kernel's.
	env -u MAKEFLAGS -u MFLAGS -u MAKELEVEL "${enter[@]}" \
		make -s -j"$(nproc)" -C "$headers" M="$dir" CONFIG_DEBUG_INFO_BTF_MODULES= "$@"
}
