"""Lets pip build the Python module with CMake."""

import os
import re
import subprocess
import sys
from importlib import import_module, util
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
BUILD = ROOT / "build-wheel"


class BuildWithCMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        # With the wheel's root as the library directory, everything is installed in palettize/.
        root = Path(self.get_ext_fullpath(extension.name)).resolve().parents[1]
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))
        settings = ["-DPALETTIZE_WHEEL=ON", "-DPALETTIZE_BUILD_PYTHON=ON",
                    "-DPALETTIZE_BUILD_APP=OFF", "-DCMAKE_INSTALL_LIBDIR=.",
                    f"-DPython_EXECUTABLE={sys.executable}",
                    "-DPALETTIZE_WITHOUT=" + os.environ.get("PALETTIZE_WITHOUT", "")]
        if util.find_spec("pybind11"):  # Otherwise CMake finds the system's.
            settings.append(f"-Dpybind11_DIR={import_module('pybind11').get_cmake_dir()}")
        subprocess.run(["cmake", "--fresh", "-S", ROOT, "-B", BUILD, *settings], check=True)
        subprocess.run(["cmake", "--build", BUILD, "-t", "_native", "-j", jobs], check=True)
        subprocess.run(["cmake", "--install", BUILD, "--prefix", root, "--strip"], check=True)


setup(
    version=re.findall(r"palettize VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
    # In pyproject.toml, no one form suits both Debian 12's setuptools and the current one.
    license="MIT",
    ext_modules=[Extension("palettize._native", [])],
    cmdclass={"build_ext": BuildWithCMake},
    options={"build": {"build_base": "build-wheel/setuptools"}},
)
