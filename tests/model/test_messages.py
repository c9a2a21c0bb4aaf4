"""However long the input, an error fits a screen and keeps its cause and its remedy."""

import pickle

import pytest

import lpgame as lg

WORD, WORDS = "x" * 50_000, "it's a name " * 5_000


def game(*names):
    return lg.Game([lg.Attribute(name, [1, 2], [2, 1]) for name in names], 1)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: lg.Attribute(WORD, [1, 2], [2, 1], [WORDS, WORDS]), "Attribute 'x.*the level .* is repeated. Give"),
        (lambda: game("home").attribute(WORDS), "no attribute .* Choose from: 'home'"),
        (lambda: game(*(f"{n}{WORD}" for n in range(20))).attribute("y"), "no attribute 'y'. Choose from: '0x"),
        (lambda: lg.flat(list(range(100_000))), r"cost is \[0, 1, 2, 3, 4, \.\.\., 99999\]. Give a number"),
        (lambda: lg.Attribute("x", [WORDS], [1]), "must be a list of numbers"),
    ],
)
def test_long_input_gives_a_short_message(mistake, words):
    with pytest.raises(lg.LpgameError, match=words) as caught:
        mistake()
    assert len(str(caught.value)) <= 1_000


def test_many_lines_keep_the_first_and_the_last():
    message = str(lg.SolverError("The cause.\n" + "one more line\n" * 1_000 + "The remedy."))
    assert len(message) <= 1_000 and message.startswith("The cause.") and message.endswith("The remedy.")


def test_a_message_that_fits_is_left_alone_and_pickles():
    message = f"Cannot read {'folder/' * 40}loans.csv."
    assert str(pickle.loads(pickle.dumps(lg.LpgameError(message)))) == message
