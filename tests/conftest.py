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


@pytest.fixture(autouse=True)
def seeded():
    autograd.manual_seed(0)


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    with launch(request.param) as driver:
        yield driver
