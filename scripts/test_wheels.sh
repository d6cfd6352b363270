#!/usr/bin/env bash
# test_wheels.sh BUILD VERSION…
# Installs the wheel that suits each Python in a clean environment, and runs the package's tests. The
# last Python has the optional packages too, and then runs the linter and the type checker.
set -euo pipefail
cd "$(dirname "$0")/.."
source=$PWD
KERNTIME_BUILD=$(realpath "$1")
export KERNTIME_BUILD
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

for version in "${@:2}"; do
  python=$("$source/scripts/conda_python.sh" "$version")
  "$python/bin/python3" -m venv "$version"
  extras=()
  [ "$version" != "${*: -1}" ] || extras=(ipython pytest-xdist ruff mypy)
  "$version/bin/pip" install --quiet --disable-pip-version-check pytest numpy cloudpickle "${extras[@]}"
  "$version/bin/pip" install --quiet --disable-pip-version-check --no-index --find-links "$source/dist" kerntime
  "$version/bin/pytest" --quiet -p no:cacheprovider "$source/tests/python"
done

cd "$source"
"$scratch/$version/bin/ruff" check --no-cache python tests/python
"$scratch/$version/bin/mypy" --strict --ignore-missing-imports --cache-dir "$scratch/mypy" python/kerntime
