#!/bin/sh
# Runs the recorded games and a training on 64-bit ARM Linux, emulated by QEMU on an x86-64 host.
# The emulated interpreter stays in .venv-arm/python. Arguments go to pytest.
set -eu
. "$(dirname "$0")/common.sh"
need qemu-aarch64-static "apt-get install qemu-user-static"
work=${WORK:-$project/.venv-arm}
site=$work/py/lib/python3.11/site-packages
platforms="--platform manylinux2014_aarch64 $(seq -f '--platform manylinux_2_%g_aarch64' 17 28)"

[ -d "$work/py" ] || micromamba create --yes --quiet --prefix "$work/py" --channel conda-forge \
    --platform linux-aarch64 python=3.11 sysroot_linux-aarch64=2.28
[ -d "$site/numba" ] || add_wheels --requirement "$project/requirements-light.txt" pytest hypothesis

# This core has no SVE, which is slow to emulate. As sys.executable, the wrapper starts children too.
cat > "$work/python" <<END
#!/bin/sh
export QEMU_CPU=neoverse-n1 QEMU_LD_PREFIX="$work/py/aarch64-conda-linux-gnu/sysroot"
export PYTHONHOME="$work/py" PYTHONEXECUTABLE="$work/python" ZENV_CACHE_DIR="$work/cache"
exec qemu-aarch64-static "$work/py/bin/python3.11" "\$@"
END
chmod +x "$work/python"

cd "$project"
"$work/python" -m pytest tests/suite/test_playthroughs.py -m "not slow" -k "dice or village" "$@"
train_and_resume "$work/run"
