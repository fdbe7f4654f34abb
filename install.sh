#!/bin/sh
# Installs ohmo and oh on Linux or macOS, from a release's folder or address.
set -eu

usage='usage: install.sh RELEASE [FOLDER]
  RELEASE  the folder or base URL that holds checksums.txt and the archives
  FOLDER   where the programs go; by default ~/.local/bin'

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

fetch() {
  case $release in
  http://* | https://*)
    if has curl; then
      curl -fsSL --proto-redir =https -o "$work/$1" "$release/$1"
    elif has wget; then
      wget -q -O "$work/$1" "$release/$1"
    else
      fail "downloading needs curl or wget"
    fi
    ;;
  *) cp -- "$release/$1" "$work/$1" ;;
  esac || fail "cannot get $1 from $release"
}

sha256() {
  if has sha256sum; then
    sha256sum
  elif has shasum; then
    shasum -a 256
  else
    fail "checking the archive needs sha256sum or shasum"
  fi
}

platform() {
  case $(uname -s) in
  Linux) system=linux ;;
  Darwin) system=darwin ;;
  *) fail "there is no build for $(uname -s); on Windows, use install.ps1" ;;
  esac
  case $(uname -m) in
  x86_64 | amd64) echo "${system}_amd64" ;;
  aarch64 | arm64) echo "${system}_arm64" ;;
  *) fail "there is no build for $(uname -m); build ohmo from its source" ;;
  esac
}

# Nothing runs before the last line, so a script that arrives cut short does nothing.
main() {
  case $#:${1-} in
  *:-h | *:--help) echo "$usage" && return ;;
  [12]:[!-]*) ;;
  *) echo "$usage" >&2 && exit 2 ;;
  esac
  release=${1%/}
  bin=${2:-$HOME/.local/bin}
  case $bin in /*) ;; *) bin=$PWD/$bin ;; esac
  target=$(platform)
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' INT TERM HUP

  fetch checksums.txt
  line=$(tr -d '\r' <"$work/checksums.txt" | grep -E "^[0-9a-f]{64}  ohmo_[0-9A-Za-z.+-]+_$target\.tar\.gz\$" | tail -n 1)
  [ -n "$line" ] || fail "$release has no archive for $target"
  archive=${line##* }
  fetch "$archive"
  sum=$(sha256 <"$work/$archive")
  [ "${sum%% *}" = "${line%% *}" ] || fail "$archive does not match its checksum, so nothing was installed; get the release again"
  tar -xzf "$work/$archive" -C "$work" ohmo oh

  if ! mkdir -p "$bin" || [ ! -w "$bin" ]; then fail "cannot write to $bin; name another folder"; fi
  upgrade=$([ ! -e "$bin/ohmo" ] || echo yes)
  # Renaming leaves a running gateway its old file.
  for program in ohmo oh; do
    cp "$work/$program" "$bin/.$program.new"
    chmod 755 "$bin/.$program.new"
  done
  mv -f "$bin/.ohmo.new" "$bin/ohmo"
  mv -f "$bin/.oh.new" "$bin/oh"

  version=$("$bin/ohmo" --version)
  printf 'Installed %s, and oh, in %s.\n' "$version" "$bin"
  case :$PATH: in
  *:"$bin":*) ;;
  *) printf 'That folder is not on your PATH. Add this to your shell'\''s profile:\n  export PATH="%s:%s"\n' "$bin" "\$PATH" ;;
  esac
  if [ -n "$upgrade" ]; then
    echo "If a gateway is running, move it to this version with: ohmo gateway restart"
  else
    echo "Next: ohmo init"
  fi
}

main "$@"
