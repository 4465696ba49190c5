# Sourced by the other scripts. `ensure_venv [EXTRAS]` makes .venv, and brings it up to date
# whenever pyproject.toml has changed.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv="$root/.venv"

fail() {
  echo "error: $1" >&2
  exit 2
}

find_python() {
  local name
  for name in python3 python3.13 python3.12 python3.11; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  fail "pytensor-bench needs Python 3.11 or newer on PATH. Install one and run this again."
}

ensure_venv() {
  local extra=${1:-} python
  local stamp="$venv/installed${extra:+-$extra}.toml" log="$venv/install.log"
  cmp -s "$root/pyproject.toml" "$stamp" && return
  echo "Installing pytensor-bench into $venv" >&2
  if [ ! -x "$venv/bin/pip" ]; then
    python=$(find_python) || exit 2
    "$python" -m venv "$venv" ||
      fail "Could not make $venv. On Debian and Ubuntu, install python3-venv."
  fi
  (cd "$root" && "$venv/bin/python" -m pip install --no-compile -e ".${extra:+[$extra]}") >"$log" 2>&1 ||
    fail "pip could not install pytensor-bench. Check that the package index can be reached. ($(grep ERROR "$log" | tail -n 1)) Log: $log"
  cp "$root/pyproject.toml" "$stamp"
  cp "$root/pyproject.toml" "$venv/installed.toml"
}
