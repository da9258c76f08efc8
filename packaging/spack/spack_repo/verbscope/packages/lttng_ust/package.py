# mypy: disable-error-code="import,misc"
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import depends_on, license, version


class LttngUst(AutotoolsPackage):
    """LTTng's tracer for user space, as verbscope needs it."""

    homepage = "https://lttng.org"
    url = "https://lttng.org/files/lttng-ust/lttng-ust-2.13.9.tar.bz2"

    license("LGPL-2.1-only AND GPL-2.0-only AND MIT")

    version("2.13.9", sha256="2ad6d69a54a1d924c18a4aa7a233db104e3cc332bcdd240e196bf7adbed3f712")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("userspace-rcu@0.12:")

    def configure_args(self) -> "list[str]":
        return ["--disable-examples", "--disable-man-pages", "--disable-numa"]
