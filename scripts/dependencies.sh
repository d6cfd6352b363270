#!/usr/bin/env bash
# Installs whatever of the build's needs is missing; `dependencies.sh lint`, `test` and `fuzz` do so
# for the further tools that those need.
# As root it uses the system's packages. Otherwise it fills .deps/, from conda-forge if a conda
# client is there, or else by unpacking Debian's packages. The CUDA toolkit is never installed.
set -euo pipefail
cd "$(dirname "$0")/.."
local_prefix=$PWD/.deps
export PATH=$PATH:$local_prefix/bin:$local_prefix/usr/bin

conda_client=$(command -v micromamba mamba conda | head -n 1 || true)

have() { command -v "$1" >/dev/null; }

have_header() {
  echo "#if !__has_include(<$1>)
#error missing
#endif" | "${CXX:-c++}" -I"$local_prefix/include" -I"$local_prefix/usr/include" -E -x c++ - &>/dev/null
}

have_fuzzer_runtime() {
  have clang++ && compgen -G "$(clang++ -print-resource-dir)/lib/*/libclang_rt.fuzzer*" >/dev/null
}

debian=() fedora=() conda=()
need() { # need TEST ARGUMENT 'DEBIAN PACKAGES' FEDORA_PACKAGE CONDA_PACKAGE
  "$1" "$2" && return
  read -ra packages <<<"$3"
  debian+=("${packages[@]}") fedora+=("$4") conda+=("$5")
}

if [ "${1:-}" = lint ]; then
  need have clang-format clang-format clang-tools-extra clang-format=14
  need have clang-tidy clang-tidy clang-tools-extra clang-tools=14
  need have flake8 flake8 python3-flake8 flake8
  need have mypy mypy python3-mypy mypy
  need have shellcheck shellcheck ShellCheck shellcheck
elif [ "${1:-}" = fuzz ]; then
  need have clang++ clang clang clangxx
  need have_fuzzer_runtime '' libclang-rt-dev compiler-rt compiler-rt
elif [ "${1:-}" = test ]; then
  need have git git git git
  # mpi4py on each MPI. The two cannot share a prefix. Without a conda client, their tests skip.
  for mpi in openmpi mpich; do
    [ -z "$conda_client" ] || [ -x "$local_prefix/$mpi/bin/mpirun" ] ||
      "$conda_client" create -y -q -p "$local_prefix/$mpi" --override-channels -c conda-forge \
        "$mpi" mpi4py python >/dev/null
  done
  # These are too large to unpack for one user. Without them, the tests that use them skip.
  if [ "$(id -u)" = 0 ] && have apt-get; then
    need have mpicxx 'openmpi-bin libopenmpi-dev' - -
    need have chromium chromium - -
    need have dpkg-shlibdeps dpkg-dev - -
    need have file file - -
  fi
else
  need have "${CXX:-c++}" g++ gcc-c++ cxx-compiler
  need have cmake cmake cmake cmake
  need have addr2line binutils binutils binutils
  need have_header fmt/core.h libfmt-dev fmt-devel fmt
  need have_header nlohmann/json.hpp nlohmann-json3-dev json-devel nlohmann_json
  need have_header CLI/CLI.hpp libcli11-dev cli11-devel cli11
  need have_header zstd.h libzstd-dev libzstd-devel zstd
  need have_header gtest/gtest.h 'libgtest-dev libgmock-dev' gtest-devel gtest
fi
[ ${#debian[@]} -gt 0 ] || exit 0

unpack_debian_packages() {
  local cache=$local_prefix/apt
  local apt=(-qq -o "Dir::State::Lists=$cache/lists" -o "Dir::Cache=$cache" -o Debug::NoLocking=1)
  mkdir -p "$cache/lists/partial" "$cache/archives/partial"
  apt-get "${apt[@]}" update
  apt-get "${apt[@]}" install -y --reinstall --download-only --no-install-recommends "${debian[@]}"
  for package in "$cache"/archives/*.deb; do dpkg -x "$package" "$local_prefix"; done
  rm -r "$cache"
  # A development package refers to its library, which is not unpacked if the system has it.
  find "$local_prefix/usr/lib" -xtype l -name '*.so' | while read -r link; do
    ln -sf "${link#"$local_prefix"}".* "$(dirname "$link")"
  done
}

echo "Installing what is missing: ${debian[*]}"
if [ "$(id -u)" = 0 ] && have apt-get; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${debian[@]}"
elif [ "$(id -u)" = 0 ] && have dnf; then
  dnf install -y "${fedora[@]}"
elif [ -n "$conda_client" ]; then
  if [ -d "$local_prefix/conda-meta" ]; then verb=install; else verb=create; fi
  "$conda_client" $verb -y -q -p "$local_prefix" --override-channels -c conda-forge "${conda[@]}"
elif have apt-get; then
  unpack_debian_packages
else
  echo "kerntime cannot install these here. Ask for your system's packages of ${conda[*]}," \
    "or put micromamba or conda on your PATH, and run make again." >&2
  exit 1
fi
