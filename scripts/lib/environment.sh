# shellcheck shell=bash
# Installs conda environments into the user's cache folder. Sourced; talks on stderr only.

# shellcheck disable=SC2034 # for the scripts that source this one
TBENCH_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

say() { printf 'tbench: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 3
}

# show_progress LABEL: reads a tool's output, and says only how far it is. A step that ends at once stays silent.
# A terminal gets one line that changes every second, and a log a line every 15 seconds.
show_progress() {
  local start=$SECONDS shown=0 elapsed share='' line text pause=15 on_terminal=false
  local ninja='^\[([0-9]+)/([0-9]+)\] (Building|Linking)' make='^\[ *([0-9]+)%\]'
  if [[ -t 2 && ${TERM:-dumb} != dumb ]]; then on_terminal=true pause=1; fi
  while IFS= read -r -t 1 line || (($? > 128)); do
    if [[ $line =~ $ninja ]]; then
      share="$((100 * BASH_REMATCH[1] / BASH_REMATCH[2]))%, "
    elif [[ $line =~ $make ]]; then
      share="${BASH_REMATCH[1]}%, "
    fi
    elapsed=$((SECONDS - start))
    ((elapsed >= 2 && elapsed - shown >= pause)) || continue
    shown=$elapsed
    printf -v text '%s: %s%d:%02d' "$1" "$share" $((elapsed / 60)) $((elapsed % 60))
    if $on_terminal; then printf '\r\033[Ktbench: %s' "$text" >&2; else say "$text"; fi
  done
  if $on_terminal && ((shown > 0)); then printf '\r\033[K' >&2; fi
}

# logged LABEL LOG COMMAND...: runs the command with its output in LOG, whose end is shown if it fails.
logged() {
  "${@:3}" 2>&1 | tee "$2" | show_progress "$1" && ((PIPESTATUS[0] == 0)) && return
  tail -n 60 "$2" >&2
  return 1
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
    logged installing "$prefix.log" "$installer" env create --quiet "${yes[@]}" --prefix "$prefix" --file "$file" ||
      die "$installer could not install $file; the log is $prefix.log"
    touch "$prefix/.installed"
  ) 9>"$prefix.lock" || exit
}
