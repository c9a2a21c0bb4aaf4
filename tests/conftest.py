import pytest

import lpgame as lg


@pytest.fixture
def home():
    """Half of the bad objects move, at 10 each, and all pass: a gain of 95. Staying put gains 30."""
    return lg.formulate(lg.Game([lg.Attribute("home", [20, 80], [70, 30], cost=lg.flat(10))], 100), "home")
