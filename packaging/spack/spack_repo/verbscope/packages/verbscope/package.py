# mypy: disable-error-code="import,misc"
import os

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import depends_on, find, license, mkdirp, requires, run_after, variant, version


class Verbscope(CMakePackage):
    """Tells which rank did what wrong in a hung or dead MPI or RDMA job."""

    # The checkout in which this file lies.
    git = "file://" + os.path.normpath(os.path.join(os.path.realpath(__file__), *[".."] * 7))

    license("MIT")

    version("main", branch="main")

    variant("record", default=True, description="Record jobs, and not only read traces")

    requires("platform=linux")
    requires("target=x86_64:", "target=aarch64:", policy="one_of")
    requires("%gcc", msg="the bundled MPI's Fortran modules are made by gfortran")

    depends_on("c", type="build")
    depends_on("cxx", type="build")  # for the demangler in its library
    depends_on("fortran", type="build", when="+record")
    depends_on("cmake@3.20:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.9:", type="build")
    depends_on("uthash", type="build")

    depends_on("babeltrace2@2.0:2.1")
    depends_on("elfutils@0.188:")
    depends_on("jansson@2.13:")
    depends_on("libarchive")
    depends_on("otf2@3:")
    depends_on("rdma-core")
    depends_on("zlib-api")

    depends_on("libnl", when="+record")
    depends_on("lttng-ust@2.13:", when="+record")
    depends_on("lttng-tools@2.13:", when="+record")
    # Only their headers are used, but pkg-config wants what those require.
    depends_on("libfabric@1.11:", when="+record")
    depends_on("pmix", when="+record")
    depends_on("ucx@1.12:", when="+record")
    # Not for running: its mpirun would then come before that of the site's MPI.
    depends_on("hydra@4:", type="link", when="+record")

    def cmake_args(self) -> "list[str]":
        return [self.define("VERBSCOPE_ANALYSIS_ONLY", self.spec.satisfies("~record"))]

    @run_after("install", when="+record")
    def link_programs(self) -> None:
        """Where verbscope looks first, so that a job needs none of them on its PATH."""
        for folder, package, names in (
            ("lttng", "lttng-tools", ["lttng-sessiond", "lttng-consumerd", "session.xsd"]),
            ("hydra", "hydra", ["mpiexec.hydra", "hydra_pmi_proxy"]),
        ):
            private = os.path.join(self.prefix.lib, "verbscope", folder)
            mkdirp(private)
            for name in names:
                os.symlink(find(self.spec[package].prefix, name)[0], os.path.join(private, name))
