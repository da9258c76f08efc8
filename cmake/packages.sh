# The Debian packages that verbscope needs, and how ./bootstrap and .ci/run install them.
# shellcheck shell=bash disable=SC2034 # the lists are used by those scripts

BUILD_PACKAGES=(cmake gcc gfortran libc6-dev ninja-build pkgconf libarchive-dev libbabeltrace2-dev
  libdw-dev libnl-3-dev
  libibverbs-dev libjansson-dev liblttng-ctl-dev liblttng-ust-dev libopen-trace-format2-dev libpmix-dev
  libfabric-dev librdmacm-dev libucx-dev lttng-tools python3 uthash-dev zlib1g-dev)
DEMO_PACKAGES=(mpich)
TEST_PACKAGES=(babeltrace2 binutils g++ iproute2 libgmock-dev libgtest-dev libmpich-dev libopenmpi-dev
  netpipe-mpich2 openmpi-bin procps chromium chromium-driver python3-selenium fonts-dejavu-core
  otf2-tools bash-completion dpkg-dev file git man-db environment-modules libfabric-bin libgloo-dev ucx-utils
  libhdf5-mpich-dev hdf5-tools libpetsc-real-dev python3-mpi4py bubblewrap)
GUEST_PACKAGES=(busybox-static cpio ibverbs-providers ibverbs-utils iproute2 kmod perftest
  qemu-system-x86 rdmacm-utils)
LINT_PACKAGES=(clang-format clang-tidy eslint flake8 git mypy shellcheck)
FUZZ_PACKAGES=(clang libclang-rt-dev)

die() {
  echo "${0##*/}: $1" >&2
  exit 1
}

# sudo may ask for a password only where there is someone to type it.
can_install() {
  [[ $EUID -eq 0 ]] && return
  command -v sudo >/dev/null && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }
}

apt_get() {
  local sudo=()
  [[ $EUID -eq 0 ]] || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o Acquire::Retries=3 \
    -o DPkg::Lock::Timeout=300 "$@"
}

install_packages() {
  local package missing=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian. Going on as if it had the equivalents of: $*" >&2
    return
  fi
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  can_install || die "packages are missing, and installing them takes root or sudo:
  apt-get install ${missing[*]}"
  # One unreachable source must not stop an installation from the others.
  apt_get update || true
  apt_get install -y --no-install-recommends "${missing[@]}" || die "cannot install ${missing[*]}"
}
