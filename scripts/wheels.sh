#!/usr/bin/env bash
# wheels.sh BUILD VERSION…
# Builds a manylinux_2_28 wheel into dist/ for each version of Python. The compiler, the C library to
# link against and the Pythons come from conda-forge, into .deps/.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$(realpath -m "$1")
OPTIONS=${OPTIONS:--DKERNTIME_CUDA=ON}
tools=$PWD/.deps/manylinux

if ! command -v micromamba >/dev/null; then
  echo "Portable wheels need micromamba. For this machine alone, 'pip install .' is enough." >&2
  exit 1
fi
create() { micromamba create -y -q -p "$1" --override-channels -c conda-forge "${@:2}" >/dev/null; }

target=$(uname -m)
platform=linux-${target/x86_64/64}
[ -x .deps/auditwheel/bin/patchelf ] || create "$PWD/.deps/auditwheel" auditwheel patchelf
[ -d "$tools/include" ] ||
  create "$tools" "gxx_$platform=12" "sysroot_$platform=2.28" elfutils zstd-static zlib bzip2 \
    liblzma-static fmt nlohmann_json cli11
rm -f "$tools/include/iconv.h"  # the C library has its own
export CXX=$tools/bin/$target-conda-linux-gnu-g++
export CUDAHOSTCXX=$CXX

rm -rf "$build/raw" dist
for version in "${@:2}"; do
  python=$(scripts/conda_python.sh "$version")
  # All share one build folder, so only the module is compiled again.
  "$python/bin/python3" -m pip wheel --quiet --no-deps --wheel-dir "$build/raw" . \
    -C "build-dir=$build" -C cmake.define.KERNTIME_PORTABLE=ON \
    -C "cmake.define.CMAKE_PREFIX_PATH=$tools" -C "cmake.args=${OPTIONS// /;}"
done
# This fails if a wheel needs a newer system, or a library that it lacks.
PATH=$PWD/.deps/auditwheel/bin:$PATH auditwheel repair --only-plat \
  --plat "manylinux_2_28_$target" -w dist "$build"/raw/*.whl
