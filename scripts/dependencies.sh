#!/usr/bin/env bash
# Unpacks Debian's or Ubuntu's packages of the missing libraries into .deps/. It changes nothing
# outside the checkout, and needs no root.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=$PWD/.deps

for program in "${CXX:-c++}" cmake; do
  command -v "$program" >/dev/null && continue
  echo "kerntime cannot be built without $program. Install your system's g++ and cmake." >&2
  exit 1
done

missing=()
need() { # need HEADER PACKAGE…
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
    "${CXX:-c++}" -I"$prefix/usr/include" -E -x c++ - &>/dev/null || missing+=("${@:2}")
}
need fmt/core.h libfmt-dev
need nlohmann/json.hpp nlohmann-json3-dev
need CLI/CLI.hpp libcli11-dev
need zstd.h libzstd-dev
need elfutils/libdwfl.h libdw-dev libelf-dev
need zlib.h zlib1g-dev
need lzma.h liblzma-dev
need bzlib.h libbz2-dev
need gtest/gtest.h libgtest-dev libgmock-dev
[ ${#missing[@]} -gt 0 ] || exit 0

if ! command -v apt-get >/dev/null; then
  echo "These libraries are missing, by Debian's names: ${missing[*]}." \
    "Install your system's packages of them, and run make again." >&2
  exit 1
fi

echo "Unpacking into .deps: ${missing[*]}"
cache=$prefix/apt
apt=(-qq -o "Dir::State::Lists=$cache/lists" -o "Dir::Cache=$cache" -o Debug::NoLocking=1
  -o APT::Sandbox::User="$(id -un)")
mkdir -p "$cache/lists/partial" "$cache/archives/partial"
apt-get "${apt[@]}" update
apt-get "${apt[@]}" install -y --reinstall --download-only --no-install-recommends "${missing[@]}"
for package in "$cache"/archives/*.deb; do dpkg -x "$package" "$prefix"; done
rm -r "$cache"
# A development package refers to its library, which is not unpacked if the system has it.
find "$prefix/usr/lib" -xtype l -name '*.so' | while read -r link; do
  for library in "${link#"$prefix"}".*; do
    [ ! -e "$library" ] || ln -sf "$library" "$(dirname "$link")"
  done
done
