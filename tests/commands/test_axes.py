import numpy as np
import pytest
from matplotlib.ticker import MaxNLocator

from lpgame.report.blocks import Axis


def test_the_ticks_of_the_page_are_those_that_matplotlib_would_choose():
    locator = MaxNLocator(4, steps=(1, 2, 2.5, 5, 10))
    for greatest in [*np.geomspace(1e-6, 1e9, 500), *np.arange(1, 101) / 100, 0.1 * 3, 400, 1000]:
        assert list(Axis(greatest, "", str).ticks) == pytest.approx(locator.tick_values(0, greatest)), greatest
