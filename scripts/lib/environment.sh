# shellcheck shell=bash
# Installs conda environments into the user's cache folder. Sourced; talks on stderr only.

# shellcheck disable=SC2034 # for the scripts that source this one
TBENCH_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

say() { printf 'tbench: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 3
}

# Prints the first conda-compatible installer on PATH, or nothing.
find_installer() {
  local name
  for name in micromamba mamba conda; do
    if type -P "$name"; then return; fi
  done
}

# Prints the folder for environment FILE. It is named after the pins, so a changed pin gets a new one.
environment_prefix() {
  local cache=${TBENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tbench}
  printf '%s/env-%s\n' "$cache" "$(sed 's/ *#.*//; /^$/d' "$1" | sha256sum | cut -c1-12)"
}

environment_is_installed() { [[ -e $1/.installed ]]; }

# install_environment FILE PREFIX
install_environment() {
  local file=$1 prefix=$2 installer
  environment_is_installed "$prefix" && return
  installer=$(find_installer)
  [[ -n $installer ]] || die "installing $file needs micromamba, mamba or conda on PATH"
  [[ $prefix != *[[:space:]]* ]] ||
    die "conda's tools cannot run from '$prefix', which has a space; set TBENCH_CACHE to a folder without one"
  mkdir -p "$(dirname "$prefix")" || die "cannot write the cache folder; set TBENCH_CACHE to another one"
  (
    flock 9
    environment_is_installed "$prefix" && exit
    say "installing $file into $prefix (once)"
    rm -rf "$prefix" # what an interrupted installation left
    local yes=(--yes)
    [[ $(basename "$installer") != conda ]] || yes=() # `conda env create` never asks, and old ones refuse the flag
    "$installer" env create --quiet "${yes[@]}" --prefix "$prefix" --file "$file" >&2 ||
      die "$installer could not install $file"
    touch "$prefix/.installed"
  ) 9>"$prefix.lock" || exit
}
