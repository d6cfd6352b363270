#!/usr/bin/env bash
# Tries one way of getting kerntime, from outside the checkout: check.sh WAY BUILD_FOLDER [NVCC]
set -euo pipefail
way=$1 build=$2 nvcc=${3:-}
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$checkout/tests/install/project" .

expect() { # expect WORDS COMMAND…
  local printed
  printed=$("${@:2}" 2>&1) && [[ $printed == *"$1"* ]] && return
  printf "'%s' failed, or did not print '%s':\n%s\n" "${*:2}" "$1" "$printed"
  exit 1
}

# The prefix is moved first, to a name with a space, so nothing can depend on where it was made.
try_program() {
  mv "$1" "$work/moved prefix"
  local kerntime="$work/moved prefix/bin/kerntime"
  expect "kerntime 0." "$kerntime" --version
  expect "moved prefix/lib/libkerntime_recorder.so" "$kerntime" cat /proc/self/maps
  expect "one_timer.cpp:" "$kerntime" "$build/tests/programs/one_timer"
  if grep -rlF -e "$checkout" -e "$build" "$work/moved prefix"; then
    echo "Those installed files name the checkout or the build folder."
    exit 1
  fi
}

try_project() {
  local cuda=()
  [ -z "$nvcc" ] || cuda=(-DWITH_CUDA=ON "-DCMAKE_CUDA_COMPILER=$nvcc" "-DCUDAToolkit_ROOT=${nvcc%/bin/nvcc}")
  cmake -S project -B out --log-level=NOTICE "${cuda[@]}" "$@"
  cmake --build out --parallel "$(nproc)"
  expect "halving: time on the CPU" out/host_only
  [ -z "$nvcc" ] || expect launch out/with_cuda
}

case $way in
  find_package)
    cmake --install "$build" --prefix first >/dev/null
    try_program first
    try_project "-DCMAKE_PREFIX_PATH=$work/moved prefix"
    ;;
  nvcc_line)
    cmake --install "$build" --prefix prefix >/dev/null
    "$nvcc" -std=c++17 project/with_cuda.cu -I prefix/include -L prefix/lib -lkerntime -o app
    expect launch ./app
    ;;
  tarball)
    cpack --config "$build/CPackConfig.cmake" -G TGZ -B packages
    tar -xzf packages/*.tar.gz
    try_program kerntime-*
    ;;
  deb)
    cpack --config "$build/CPackConfig.cmake" -G DEB -B packages
    expect libc6 dpkg-deb --field packages/*.deb Depends
    dpkg-deb --extract packages/*.deb root
    try_program root/usr
    ;;
  fetch_content)
    mkdir repository
    cp -r "$checkout"/{CMakeLists.txt,cmake,compat,include,src} repository
    git -C repository init -q -b main
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm kerntime
    try_project "-DKERNTIME_GIT=file://$work/repository" "-DCMAKE_PREFIX_PATH=$checkout/.deps/usr"
    ;;
  *) exit 2 ;;
esac
