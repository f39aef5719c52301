"""Our games pass each of the checks behind `zenv check`."""

import functools
import json

import pytest

from tests.suite import every_game, every_variant
from tests.suite.agreement import AGREEMENT_CHECKS
from zenv.conformance.faults import faults_in_source
from zenv.conformance.sample import random_play
from zenv.conformance.suite import CHECKS, INTERFACE_CHECKS
from zenv.engine.game import find_game
from zenv.engine.setup import Setup


@functools.cache
def sample_of(game, options_as_json):
    return random_play(Setup(game, json.loads(options_as_json)))


@every_variant
@pytest.mark.parametrize("check", CHECKS + AGREEMENT_CHECKS, ids=lambda check: check.__name__)
def test_each_conformance_check_passes(game, options, check):
    check(sample_of(game, json.dumps(options)))


@every_game
@pytest.mark.slow
@pytest.mark.parametrize("check", INTERFACE_CHECKS, ids=lambda check: check.__name__)
def test_other_libraries_accept_the_environments(game, check):
    """Spaces depend on the number of players alone, so the other options need no trying."""
    for options in ({}, {"players": find_game(game).player_counts[-1]}):
        check(sample_of(game, json.dumps(options)))


@every_game
def test_the_source_check_finds_no_fault(game):
    assert not list(faults_in_source(find_game(game)))
