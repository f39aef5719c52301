import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import zenv
from tests.conftest import ROOT
from zenv import ZenvError
from zenv.players.stored import read_tensors, write_tensors

SAMPLE = ROOT / "tests/samples/run-v1/policy.safetensors"


def test_a_policy_of_format_1_still_plays_as_it_did():
    assert zenv.evaluate("zombie-dice", [SAMPLE], games=2000).agents[0].win_rate == pytest.approx(
        0.536, abs=0.002
    )


def test_another_game_or_layout_is_refused_and_another_option_warns():
    with pytest.raises(ZenvError, match="trained on 'zombie-dice', not on 'village'"):
        zenv.load_agent(SAMPLE, "village")
    with pytest.raises(ZenvError, match=r"another layout.*players=2 \(here 3\)"):
        zenv.load_agent(SAMPLE, "zombie-dice", players=3)
    with pytest.warns(zenv.ZenvWarning, match=r"goal=13 \(here 20\)"):
        zenv.load_agent(SAMPLE, "zombie-dice", goal=20)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[:-9], "damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: safetensors.numpy.save({"x": np.zeros(1)}), "no description"),
    ],
)
def test_a_damaged_file_is_refused(damage, message, tmp_path):
    (tmp_path / "policy.safetensors").write_bytes(damage(SAMPLE.read_bytes()))
    with pytest.raises(ZenvError, match=f"policy.safetensors.*{message}"):
        zenv.load_agent(tmp_path, "zombie-dice")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3, "novelty": 1}, "format version 3.*upgrade"),
        ({"network": {"hidden": [9]}}, "do not fit"),
        ({"network": {"hidden": [10**9]}}, "from 1 to 2,048"),
    ],
)
def test_a_description_that_does_not_hold_is_refused(change, message, tmp_path):
    weights, description = read_tensors(SAMPLE, "policy")
    write_tensors(tmp_path / "policy.safetensors", weights, description | change)
    with pytest.raises(ZenvError, match=message):
        zenv.load_agent(tmp_path, "zombie-dice")


@settings(max_examples=200)
@given(place=st.integers(0, 1500), junk=st.binary(min_size=1, max_size=3))
@pytest.mark.filterwarnings("ignore::zenv.ZenvWarning")
def test_any_damage_to_the_header_loads_or_gives_our_own_error(tmp_path, place, junk):
    data = SAMPLE.read_bytes()
    (tmp_path / "policy.safetensors").write_bytes(data[:place] + junk + data[place + len(junk) :])
    try:
        assert zenv.load_agent(tmp_path, "zombie-dice").name == str(tmp_path)
    except ZenvError as error:
        assert str(tmp_path) in str(error)  # noqa: PT017
