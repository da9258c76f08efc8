# What the tarball takes from conda-forge and Debian. Nothing is installed on the host.
# shellcheck shell=bash disable=SC2154 # `build` sets the rest

GCC=14.3
# Their static libraries go into our programs. There they cannot meet a host's library of the same
# name, which doctor and diagnose load with the host's libibverbs or MPI.
STATIC=(libacl1-dev libarchive-dev libbz2-dev libdw-dev libelf-dev libjansson-dev liblzma-dev
  libnl-3-dev libopen-trace-format2-dev libstdc++-12-dev zlib1g-dev)
HEADERS=(libbabeltrace2-dev libfabric-dev libibverbs-dev libpmix-dev librdmacm-dev libucx-dev
  uthash-dev)
# Debian 11's builds of these want nothing above glibc 2.28.
SHARED=(libbabeltrace2-0 libglib2.0-0 libpcre3 libpopt0)
ONLY_TO_LINK=(libibverbs1 libnl-3-200 libnl-route-3-200 libpopt-dev librdmacm1)
# Two of the static ones leave their licences to these.
ONLY_LICENCES=(gcc-12-base libbz2-1.0)

fetch_compiler() {
  local wanted=("gcc_impl_linux-$conda_arch=$GCC" "sysroot_linux-$conda_arch=$GLIBC")
  ! is_done compiler "${wanted[*]}" || return 0
  rm -rf "$compiler"
  micromamba create -q -y -p "$compiler" --override-channels -c conda-forge "${wanted[@]}"
  # It would put the compiler's own folder in the RPATH of everything.
  rm -f "$compiler"/lib/gcc/*/*/specs
  mark_done compiler "${wanted[*]}"
}

private_apt() {
  APT_CONFIG=$work/apt/apt.conf apt-get -qq "$@"
}

fetch_lists() {
  local apt=$work/apt mirror=${VERBSCOPE_DEBIAN_MIRROR:-}
  [[ ! -e $apt/done ]] || return 0
  # shellcheck disable=SC2016 # apt expands it
  [[ $mirror ]] || mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [[ $mirror ]] || die "apt knows no Debian mirror; name one in VERBSCOPE_DEBIAN_MIRROR"
  mkdir -p "$apt"/{lists,cache/archives}/partial
  printf '%s\n' "deb $mirror bullseye main" "deb $mirror bookworm main" \
    "deb-src $mirror bookworm main" >"$apt/sources.list"
  cat >"$apt/apt.conf" <<END
Dir::Etc { SourceList "$apt/sources.list"; SourceParts "/dev/null"; };
Dir::State { Lists "$apt/lists"; Status "/dev/null"; };
Dir::Cache "$apt/cache";
APT { Architecture "$debian_arch"; Architectures "$debian_arch"; Sandbox::User "root"; };
END
  private_apt update --error-on=any
  touch "$apt/done"
}

fetch_binaries() {
  local wanted=("${STATIC[@]}" "${HEADERS[@]}" "${ONLY_LICENCES[@]}") package
  wanted=("${wanted[@]/%//bookworm}" "${SHARED[@]/%//bullseye}" "${ONLY_TO_LINK[@]/%//bullseye}")
  ! is_done binaries "${wanted[*]}" || return 0
  rm -rf "$work/debs"
  mkdir -p "$work/debs" "$root"
  (cd "$work/debs" && private_apt download "${wanted[@]}")
  for package in "$work"/debs/*.deb; do
    dpkg-deb -x "$package" "$root"
  done
  [[ ! -d $root/lib/$triplet ]] || cp -a "$root/lib/$triplet/." "$debian_libs"
  # Such a link would lead the linker to this machine's library.
  find "$debian_libs" \( -xtype l -o -lname '/*' \) -delete
  rm -f "$debian_libs/libnl-3.so"
  ln -sf libopen-trace-format2.a "$debian_libs/libotf2.a"
  # Of the C++ library we need only the demangler.
  echo "INPUT($root/usr/lib/gcc/$triplet/12/libsupc++.a)" >"$debian_libs/libstdc++.so.6"
  sed -i '/^Requires.private/d' "$debian_libs"/pkgconfig/*.pc
  mark_done binaries "${wanted[*]}"
}

# fetch_source NAME: unpacks Debian 12's source package, with its patches, as $work/sources/NAME.
fetch_source() {
  mkdir -p "$work/sources"
  (
    cd "$work/sources" || exit
    rm -rf "$1" "$1"_*
    private_apt source --download-only --only-source "$1"
    dpkg-source --no-check -x "$1"_*.dsc "$1"
  )
}
