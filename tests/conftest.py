import contextlib
import signal

import pytest
from browsers import PROGRAMS, launch
from hypothesis import HealthCheck, settings

import autograd

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws the literals of whichever of our modules are loaded, so the examples would
# change with the order of the tests. It has no setting for that.
with contextlib.suppress(ImportError):  # older versions draw none
    from hypothesis.internal.conjecture import providers

    providers._get_local_constants = lambda: providers.Constants()


def pytest_ignore_collect(collection_path, config):
    """The tests of `from_torch` import PyTorch, so they are only opened when they are asked for."""
    marks = config.getoption("markexpr")
    is_wanted = "peer" in marks and "not peer" not in marks
    return True if collection_path.name == "pytorch" and not is_wanted else None


@pytest.fixture(autouse=True)
def seeded():
    autograd.manual_seed(0)


@pytest.fixture(autouse=True)
def usual_ctrl_c():
    """A job that a shell starts in the background ignores the signal."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    with launch(request.param) as driver:
        yield driver
