# SPDX-License-Identifier: MIT
"""Builds the extension from its own sources and libksem's, which the links here lead to."""

import shlex
import sysconfig
from glob import glob
from pathlib import Path

from setuptools import Extension, setup

VERSION = next(word.partition("=")[2]
               for word in shlex.split(Path("dkms.conf").read_text(), comments=True)
               if word.startswith("PACKAGE_VERSION="))
# One wheel serves every later Python, but for the free-threaded ones, which have no stable ABI.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")

setup(
    name="ksem",
    version=VERSION,
    description="Named semaphores whose permits return when their holder dies",
    license="MIT",
    python_requires=">=3.9",
    packages=["ksem"],
    package_data={"ksem": ["py.typed", "*.pyi"]},
    ext_modules=[Extension(
        "ksem._ksem",
        sources=sorted(glob("ext/*.c") + glob("lib/*.c")),
        depends=glob("*/*.h") + glob("uapi/linux/*.h"),
        include_dirs=["include", "lib", "uapi"],
        define_macros=[("_GNU_SOURCE", "1"), ("KSEM_VERSION", f'"{VERSION}"'),
                       *([("Py_LIMITED_API", "0x03090000")] if STABLE_ABI else [])],
        # Hidden, so that a libksem.so in the same process never stands in for a part of this one.
        extra_compile_args=["-std=gnu11", "-Wextra", "-Wno-unused-parameter",
                            "-fvisibility=hidden"],
        py_limited_api=STABLE_ABI,
    )],
    options={"bdist_wheel": {"py_limited_api": "cp39"}} if STABLE_ABI else {},
)
