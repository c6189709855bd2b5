import pytest

from dcftrack.trackers import WeightsUnavailable
from dcftrack.trackers.configs.eco_hc import EcoHc
from dcftrack.trackers.configs.eco_live import EcoLive
from support.components import create_context
from support.scenes import handle_missing_weights


@pytest.fixture(scope="session")
def shallow_filter():
    """ECO-HC's filter, trained on the target in FIRST_BOX."""
    return EcoHc().create_filter(create_context())


@pytest.fixture(scope="session")
def backbone():
    try:
        return EcoLive().create_deep_feature(create_context(), 192, None, None)
    except WeightsUnavailable as error:
        handle_missing_weights(error)
