"""Our games pass each of the checks behind `zenv check`."""

import functools
import json

import pytest

from tests.suite import every_game, every_variant
from zenv.conformance.faults import faults_in_source
from zenv.conformance.interfaces import check_render_modes
from zenv.conformance.sample import random_play
from zenv.conformance.suite import CHECKS, INTERFACE_CHECKS
from zenv.engine.game import find_game
from zenv.engine.setup import Setup

FOR_EVERY_VARIANT = [check for check in CHECKS + INTERFACE_CHECKS if check != check_render_modes]


@functools.cache
def sample_of(game, options_as_json):
    return random_play(Setup(game, json.loads(options_as_json)))


@every_variant
@pytest.mark.parametrize("check", FOR_EVERY_VARIANT, ids=lambda check: check.__name__)
def test_each_conformance_check_passes(game, options, check):
    check(sample_of(game, json.dumps(options)))


@every_game
def test_every_render_mode_works(game):
    check_render_modes(sample_of(game, "{}"))


@every_game
def test_the_source_check_finds_no_fault(game):
    assert not list(faults_in_source(find_game(game)))
