import pytest

from tests.processes.soak import Soak, kill_again_and_again
from tests.support.systems import needs_signals


@pytest.mark.slow
@needs_signals
async def test_kills_and_faults_lose_double_and_reorder_nothing(model, greenroom, tmp_path):
    async with Soak.standing_in(model, tmp_path, seed=1) as soak:
        found = await kill_again_and_again(soak, greenroom, kills=3, scenes_each=4)

    assert (found["lost"], found["doubled"], found["out_of_order"]) == (0, 0, 0)
    assert min(found["turns"], found["messages"], soak.faults) > 5
    assert min(found["dnd"], found["council"], found["rolls"]) >= 2
