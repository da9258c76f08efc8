# Puts other projects' files into the prefix. Each project has a folder, which only the program that
# needs it searches: a host's MPI, loaded by `verbscope diagnose`, must not find LTTng's libraries.
# shellcheck shell=bash disable=SC2154 # `build` sets the rest

# An RPATH and not a RUNPATH, so that a site's LD_LIBRARY_PATH does not come first.
set_rpath() {
  patchelf --force-rpath --set-rpath "\$ORIGIN$1" "$2"
}

# bundle FOLDER FILE...
bundle() {
  local folder=$private/$1 file
  shift
  mkdir -p "$folder"
  for file; do
    "$conda_triplet-strip" --strip-unneeded -o "$folder/${file##*/}" "$file"
    chmod 755 "$folder/${file##*/}"
    set_rpath "" "$folder/${file##*/}"
  done
}

bundle_programs() {
  local built=$root$PREFIX
  bundle babeltrace "$debian_libs"/{libbabeltrace2,libg{lib,module}-2.0}.so.0 \
    "$debian_libs"/{libpcre.so.3,babeltrace2/plugins/babeltrace-plugin-ctf.so}
  bundle lttng "$built"/{bin/lttng-sessiond,lib/lttng/libexec/lttng-consumerd} \
    "$built"/lib/lib{lttng-{ctl,ust,ust-{common,ctl,tracepoint}},urcu{,-cds,-common},xml2}.so.? \
    "$debian_libs/libpopt.so.0"
  install -m 644 "$built/share/xml/lttng/session.xsd" "$private/lttng"
  bundle hydra "$built"/bin/{mpiexec.hydra,hydra_pmi_proxy}
}

# The provider and the clock plug-in get none. They find LTTng-UST by the RPATH of the drainer or
# daemon that loads them; and in a job that a user's own LTTng session traces, they find the host's.
set_search_paths() {
  set_rpath /../lib/verbscope/babeltrace "$stage/bin/verbscope"
  set_rpath /lttng "$private/verbscope-drainer"
}

bundle_licences() {
  local folder=$stage/share/doc/verbscope/licences package
  mkdir -p "$folder"
  cp -rL /usr/share/common-licenses "$folder"
  {
    echo "The tarball carries code of these Debian source packages, each with its licence here."
    echo "Debian has their sources, and verbscope's packaging/tarball builds and links them."
    echo
    for package in "${STATIC[@]}" "${HEADERS[@]}" "${SHARED[@]}"; do
      cp "$root/usr/share/doc/$package/copyright" "$folder/$package"
      # shellcheck disable=SC2016 # dpkg-deb expands them
      dpkg-deb -W --showformat '${source:Package} ${source:Version}, as ${Package}\n' \
        "$work/debs/$package"_*.deb
    done
    for package in "${COMPILED[@]}"; do
      cp "$work/sources/$package/debian/copyright" "$folder/$package"
      echo "$package $(dpkg-parsechangelog -l "$work/sources/$package/debian/changelog" -S Version)"
    done
  } >"$folder/README"
  cp "$work/sources/mpich/src/pm/hydra/tools/topo/hwloc/hwloc/COPYING" "$folder/mpich-hwloc"
}
