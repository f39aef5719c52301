# Shared by windows.sh and arm.sh. They set `work`, `site` and `platforms` before they use it.
project=$(cd "$(dirname "$0")/../.." && pwd)

need() {
    command -v "$1" >/dev/null || { echo "$1 is missing: $2" >&2; exit 2; }
}
need micromamba "it fetches the other system's Python from conda-forge"

# The host's pip unpacks the other system's wheels, which is far quicker than an emulated pip.
add_wheels() {
    python3 -m pip install --quiet --no-compile --no-warn-conflicts --upgrade --target "$site" \
        --only-binary=:all: --python-version 3.11 $platforms \
        --constraint "$project/constraints.txt" "$@"
}

# Train briefly, resume for as long again, and require the second half to have happened.
train_and_resume() {
    rm -rf "$work/run"
    "$work/python" -m zenv train zombie-dice -o goal=5 --steps 200000 --out "$1" \
        --set evaluation.games=500 --set evaluation.final_games=2000
    "$work/python" -m zenv train --resume "$1" --steps 400000 --json > "$work/resumed.json"
    python3 -c 'import json, sys; assert json.load(sys.stdin)["steps"] >= 400_000' < "$work/resumed.json"
}
