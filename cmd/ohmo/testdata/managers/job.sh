# What the stand-ins for systemctl and launchctl share: one supervised process.
state="$HOME/manager"
mkdir -p "$state"
refuse() { echo "$2" >&2; exit "$1"; }
running() { [ -e "$state/pid" ] && [ ! -e "$state/exit" ]; }

# launch LOG PATH COMMAND… gives the command no more than a manager would.
launch() {
  log=$1 path=$2
  shift 2
  [ -d "$(dirname "$log")" ] || refuse 1 "cannot open $log"
  rm -f "$state/pid" "$state/exit"
  (
    cd "$HOME" || exit
    env -i HOME="$HOME" PATH="$path" OHMO_TEST_MAIN=1 GORACE=atexit_sleep_ms=0 "$@" >>"$log" 2>&1 &
    echo $! >"$state/new" && mv "$state/new" "$state/pid"
    wait $!
    echo $? >"$state/exit"
  ) </dev/null >/dev/null 2>&1 &
  until [ -e "$state/pid" ]; do sleep 0.01; done
}
