import pytest
from hypothesis import settings

from lipcore.kernels import _native

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module", params=_native.instruction_sets())
def every_isa(request):
    """Run a module's tests on each variant of the kernels."""
    before = _native.instruction_set()
    _native.use_instruction_set(request.param)
    yield request.param
    _native.use_instruction_set(before)
