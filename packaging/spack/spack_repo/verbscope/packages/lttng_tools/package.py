# mypy: disable-error-code="import,misc"
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import depends_on, license, version


class LttngTools(AutotoolsPackage):
    """LTTng's daemons and its library for controlling them, as verbscope needs them."""

    homepage = "https://lttng.org"
    url = "https://lttng.org/files/lttng-tools/lttng-tools-2.13.15.tar.bz2"

    license("GPL-2.0-only AND LGPL-2.1-only")

    version("2.13.15", sha256="96ea42351ee112c19dad9fdc7aae93b583d9f1722b2175664a381d2d337703c4")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("lttng-ust@2.13", when="@2.13")
    depends_on("popt")
    depends_on("userspace-rcu@0.11:")
    # It calls an encoding handler through a field that 2.14 has changed.
    depends_on("libxml2@2.7.6:2.13", when="@2.13")

    def configure_args(self) -> "list[str]":
        return ["--disable-man-pages", "--without-kmod"]
