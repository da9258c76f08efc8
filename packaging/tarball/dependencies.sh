# What has no build for so old a glibc, compiled from Debian 12's sources.
# shellcheck shell=bash disable=SC2034,SC2154 # it shares variables with `build`

COMPILED=(liburcu libxml2 ust ltt-control mpich)
# The programs look for settings below their prefix, and must find none.
PREFIX=/nonexistent

# compile PACKAGE FOLDER 'SUBFOLDER...' OPTION...: configures FOLDER and installs its SUBFOLDERs.
compile() {
  local package=$1 folder=$2 parts=$3 recipe="$GCC $GLIBC $*" part
  local flags="-L$root$PREFIX/lib -L$debian_libs -Wl,-rpath-link,$root$PREFIX/lib:$debian_libs"
  shift 3
  ! is_done "$package" "$recipe" || return 0
  say "compiling $package"
  fetch_source "$package"
  (
    cd "$work/sources/$package/$folder" || exit
    ./configure --build="$(uname -m)-linux-gnu" --host="$conda_triplet" --prefix=$PREFIX \
      --disable-static --disable-dependency-tracking --disable-maintainer-mode \
      CC="$CC" CXX=false CFLAGS="-O2 -ffile-prefix-map=$work/=" \
      CPPFLAGS="-I$root$PREFIX/include -idirafter $root/usr/include" \
      LDFLAGS="$flags -Wl,--as-needed -static-libgcc" \
      ac_cv_func_malloc_0_nonnull=yes ac_cv_func_realloc_0_nonnull=yes "$@"
    for part in $parts; do
      make -j "$jobs" -C "$part"
      make -C "$part" install DESTDIR="$root"
    done
  )
  rm -f "$root$PREFIX"/lib/*.la
  mark_done "$package" "$recipe"
}

compile_dependencies() {
  compile liburcu . 'include src'
  compile libxml2 . . --with-minimum --with-{output,push,sax1,schemas,threads,tree,writer,xpath} \
    --without-{iconv,lzma,python,zlib}
  compile ust . 'include src' --disable-{examples,man-pages,numa}
  compile ltt-control . 'include src' --disable-{extras,man-pages} --without-kmod \
    --disable-bin-lttng{,-crash,-relayd}
  compile mpich src/pm/hydra . --disable-shared --with-hwloc=embedded \
    --disable-{cairo,cuda,gl,io,levelzero,libudev,libxml2,nvml,opencl,rsmi} --without-x
}
