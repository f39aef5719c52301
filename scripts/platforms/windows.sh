#!/bin/sh
# Runs the quick tests, a training with a resume, and the server on Windows' Python, under Wine.
# The Windows interpreter stays in .venv-windows/python. Arguments go to pytest.
set -eu
. "$(dirname "$0")/common.sh"
need wine "apt-get install wine wine64"
need ld "apt-get install binutils"
work=${WORK:-$project/.venv-windows}
site=$work/py/Lib/site-packages
platforms="--platform win_amd64"

[ -d "$work/py" ] || micromamba create --yes --quiet --prefix "$work/py" --channel conda-forge \
    --platform win-64 python=3.11
if [ ! -d "$site/playwright" ]; then
    # pip reads markers as on the host. So what only Windows needs is named here, and torch comes
    # without its dependencies, which would be Linux's CUDA packages.
    add_wheels --requirement "$project/requirements-light.txt" colorama tzdata tensorboard \
        fastapi uvicorn httpx optuna onnx onnxruntime "minari[hdf5]" ray pandas ipython nbclient \
        pytest pytest-xdist hypothesis playwright import-linter sympy networkx jinja2 fsspec
    add_wheels --no-deps torch stable-baselines3 sb3-contrib
    python3 -m pip install --quiet --no-compile --no-deps --target "$site" zombiedice  # has no wheel
fi

# Wheels written in Rust import ProcessPrng, which Wine 8 lacks. Forward it to RtlGenRandom.
printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > "$work/prng.def"
ld -m i386pep --shared -e 0 -o "$work/py/bcryptprimitives.dll" "$work/prng.def"

# Wine must not fetch Mono or Gecko, or wait in its debugger. NumPy needs conda's C runtime, and
# torch's thread affinity needs a call that Wine lacks. Wine's drive Z: is the host's root.
cat > "$work/python" <<END
#!/bin/bash
export WINEPREFIX="$work/wine" WINEDEBUG=-all WINEPATH="Z:$work/py;Z:$work/py/Library/bin"
export WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe=;ucrtbase=n,b" KMP_AFFINITY=disabled
export ZENV_CACHE_DIR="Z:$work/cache"
set -o pipefail  # Wine's Python fails to start when its output is a file, so it gets pipes
wine "$work/py/python.exe" "\$@" </dev/null 2> >(cat >&2) | cat
END
chmod +x "$work/python"
[ -d "$work/wine" ] ||
    WINEPREFIX="$work/wine" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" winecfg -v win10

cd "$project"
"$work/python" -m pytest -n 2 --dist loadfile -m "not slow" "$@"
train_and_resume "Z:$work/run"
