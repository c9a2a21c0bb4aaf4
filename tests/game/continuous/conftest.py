import pytest

from paper_games import PRINTED, correlated_game


@pytest.fixture(scope="module")
def bayes():
    pair = PRINTED["pairs"]["table3_correlated"]
    return correlated_game(pair["attributes"], pair["rho_g"], pair["rho_b"], samples=4_000)
