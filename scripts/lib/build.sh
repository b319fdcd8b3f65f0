# shellcheck shell=bash
# Gets the dependencies and builds what is out of date. Sourced; talks on stderr only.

# shellcheck source=scripts/lib/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

TBENCH_BUILD=$TBENCH_ROOT/build
TBENCH_PRESET=

# use_preset NAME: builds as that preset of CMakePresets.json says, in its own folder.
use_preset() {
  TBENCH_PRESET=$1
  TBENCH_BUILD=$TBENCH_ROOT/build-$1
}

# Sets TBENCH_PREFIX to the pinned environment, or to nothing where the system's packages have to do.
choose_dependencies() {
  TBENCH_PREFIX=$(environment_prefix "$TBENCH_ROOT/environment.yml")
  if environment_is_installed "$TBENCH_PREFIX" || [[ -n $(find_installer) ]]; then
    install_environment "$TBENCH_ROOT/environment.yml" "$TBENCH_PREFIX"
  else
    TBENCH_PREFIX=
  fi
}

# Runs a build tool with the chosen dependencies first on PATH. tbench itself keeps the user's PATH.
with_dependencies() { PATH=${TBENCH_PREFIX:+$TBENCH_PREFIX/bin:}$PATH "$@"; }

explain_missing_dependencies() {
  die "the system's packages do not suffice: $1
  Either put micromamba, mamba or conda on PATH, and this script gets everything by itself
  (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html),
  or install what is missing; environment.yml lists the versions that are known to work."
}

configure() {
  local stamp=$TBENCH_BUILD/configured-for log=$TBENCH_BUILD/configure.log options=()
  local wanted="$TBENCH_ROOT with ${TBENCH_PREFIX:-system packages}"
  [[ -e $stamp && $(<"$stamp") == "$wanted" ]] && return
  rm -rf "$TBENCH_BUILD/CMakeCache.txt" "$TBENCH_BUILD/CMakeFiles" # they hold another compiler or folder
  if [[ -n $TBENCH_PREFIX ]]; then
    options=(-G Ninja "-DCMAKE_PREFIX_PATH=$TBENCH_PREFIX"
      "-DCMAKE_C_COMPILER=$TBENCH_PREFIX/bin/gcc" "-DCMAKE_CXX_COMPILER=$TBENCH_PREFIX/bin/g++")
  elif ! type -P cmake >/dev/null; then
    explain_missing_dependencies "there is no cmake."
  fi
  [[ -z $TBENCH_PRESET ]] || options+=(--preset "$TBENCH_PRESET")
  if ! with_dependencies cmake -S "$TBENCH_ROOT" -B "$TBENCH_BUILD" "${options[@]}" >"$log" 2>&1; then
    cat "$log" >&2
    [[ -n $TBENCH_PREFIX ]] || explain_missing_dependencies "see above."
    die "CMake could not configure the build"
  fi
  printf '%s\n' "$wanted" >"$stamp"
  say "building, which takes a few minutes the first time; the log is $TBENCH_BUILD/build.log"
}

# build TARGET...
build() {
  choose_dependencies
  mkdir -p "$TBENCH_BUILD"
  (
    flock 9 # two builds in one folder corrupt each other
    configure
    logged building "$TBENCH_BUILD/build.log" \
      with_dependencies cmake --build "$TBENCH_BUILD" --parallel "$(nproc)" --target "$@" ||
      die "the build failed; the log is $TBENCH_BUILD/build.log"
  ) 9>"$TBENCH_BUILD/lock" || exit
}
