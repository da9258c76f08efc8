# For rattler-build. conda-forge lacks lttng-tools, babeltrace2 and OTF2, so this packs the result of
# packaging/tarball/build, which carries them.
context:
  version: "0.1.0"
  arch: ${{ "aarch64" if aarch64 else "x86_64" }}
  tarballs: ${{ env.get("VERBSCOPE_TARBALL_WORK", default="../../build-tarball") }}

package:
  name: verbscope
  version: ${{ version }}

source:
  path: ${{ tarballs }}/verbscope-${{ version }}-glibc2.28-${{ arch }}.tar.gz

build:
  skip: not linux
  script: cp -a bin lib share "$PREFIX"
  # The files find each other by their places. An RPATH to the environment would bring its
  # libraries into jobs.
  dynamic_linking:
    binary_relocation: false
  prefix_detection:
    ignore: true

requirements:
  run:
    - __glibc >=2.28

tests:
  - script:
      - verbscope demo bcast-one-sided | grep qp-misconnected

about:
  summary: Tells which rank did what wrong in a hung or dead MPI or RDMA job
  # verbscope's own is MIT. Those of what it carries are in share/doc/verbscope/licences.
  license: MIT AND LicenseRef-bundled
  license_file:
    - share/doc/verbscope/LICENSE
    - share/doc/verbscope/licences/
