"""Today's Challenge. These deals are promised to every later release: never edit them."""

import datetime
import io

import pytest

from tests.suite import make
from zenv.errors import ZenvError
from zenv.games.village import GAME
from zenv.ui.challenge_store import ChallengeStore

# The record's deck, a letter a card: a is the red ace, b the black ace, and z the black king.
DEALS = {
    "2027-01-31": "gawbzyfpxzqcraubtdoshjpsquohrpivaizulcvbdezfrymjdtae"
    "xrmewqsjimljtxhlvwgmtunyigxcpdsnhcfnylvfkqkenogbowkk",
    "2028-02-29": "torwuqejegxpelmvhcymqjjduzronfsbqapfgwhtsvzjikzxzfxe"
    "vklmydxkisulnuaowyihdadscchbvgrnlborwpkyqapfitmngbct",
    "2100-12-01": "iqckvwfjvbqmdnkfhioaeybaxupflntpunryysmcgzbgwougxrbu"
    "jjsoevitnhdfzzslepxikmcqajmwthykceswhpgqztdrarolvlxd",
}


def deck_on(date, seed=None):
    env = make("village")
    env.reset(seed=seed, options={"date": date})
    return "".join(chr(ord("a") + card) for card in env.episodes.batch.states["deck"][0])


@pytest.mark.parametrize("date", DEALS)
def test_a_dates_deal_never_changes_whatever_the_seed(date):
    assert deck_on(date, seed=1) == deck_on(datetime.date.fromisoformat(date), 2) == DEALS[date]


def test_a_dates_deck_is_laid_out_as_it_always_was():
    env = make("village")
    env.reset(options={"date": "2027-01-31"})
    for action in ("draw-a", "draw-b", "bank", "draw-b", "bank", "draw-b"):
        env.step(env.episodes.setup.check_action(action))
    assert env.episodes.batch.text(0).splitlines()[2:9] == [
        "  Kr  ##  ##  ##     Zombie pile  12",
        "  6r  9r  6r  3r     Last shown   red 2",
        "  ##  8r  4r  ##     Attacked     yes",
        "  8r  Qr  6r  6r     In hand      black Q",
        "",
        "> Player 0   A: 33   B: 31, showing black 10",
        "  [4b] [5r] [6b] [ ] [ ] [ ] [ ]",
    ]


def test_a_date_that_does_not_exist_is_refused():
    with pytest.raises(ZenvError, match="not a date"):
        deck_on("2027-02-29")


def test_random_games_are_unlimited_and_are_no_attempt_at_the_challenge(cli, monkeypatch, tmp_path):
    def play(moves, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO("1\n" * moves))
        return cli("play", "village", *arguments, "--data", tmp_path)[1]

    for seed in (1, 2):
        assert "Game over." in play(1000, "--seed", seed)
    assert ChallengeStore(tmp_path).standing("terminal", GAME).history == []
    play(1, "--daily")
    assert len(ChallengeStore(tmp_path).standing("terminal", GAME).history) == 1
