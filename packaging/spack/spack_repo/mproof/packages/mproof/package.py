"""For Spack 1.0 and later: `spack dev-build mproof@0.1.0` at the top of the source tree."""
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import depends_on, is_system_path, license, requires, variant, version


class Mproof(AutotoolsPackage):
    """Roofline and load imbalance of a whole MPI job, with no rebuild and no root."""

    has_code = False  # the source is the tree that holds this recipe
    build_directory = "spack-build"

    license("BSD-3-Clause")
    version("0.1.0")
    variant("cairo", default=True, description="Export PNG and PDF")
    requires("platform=linux")

    for tool in ("c", "autoconf", "automake", "libtool", "m4", "pkgconfig"):
        depends_on(tool, type="build")
    for library in ("mpi", "papi", "hdf5@1.10.5:", "zlib-api", "hwloc@2.2:", "elfutils",
                    "libiberty", "jansson@2.13:"):
        depends_on(library)
    # Spack builds it as a static library, which goes into libmproof.so.
    depends_on("zydis@4: cflags=-fPIC", when="target=x86_64:")
    depends_on("cairo+pdf+png+ft+fc", when="+cairo")

    def configure_args(self):
        spec = self.spec
        arguments = [f"MPICC={spec['mpi'].mpicc}", "--without-cmocka"]
        # A distribution spreads a library over folders that only pkg-config knows.
        arguments += [f"--with-{name}={spec[name].prefix}"
                      for name in ("papi", "hdf5", "libiberty", "zydis")
                      if name in spec and not is_system_path(spec[name].prefix)]
        return arguments + self.with_or_without("cairo")

    def setup_run_environment(self, env):
        env.prepend_path("LD_LIBRARY_PATH", self.prefix.lib)
        env.prepend_path("PYTHONPATH", self.prefix.share.mproof)
