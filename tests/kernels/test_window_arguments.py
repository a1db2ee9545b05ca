import numpy as np
import pytest

from lipcore.windows import Window


@pytest.mark.parametrize("kind", [complex, np.complex64, np.complex128, np.array])
def test_a_window_takes_any_complex_number(kind):
    assert tuple(Window(kind(1 + 2j), kind(3 - 4j))) == (1 + 2j, 3 - 4j)
    assert tuple(Window(np.float32(1), 2)) == (1, 2)
