import random

import pytest

import cohortshape as cs
from tests.cohorts import blob_study
from tests.trouble.faults import ACTS, damaged_caches, full_disks, kills
from tests.trouble.servers import TOGGLES, full_room, server_on


@pytest.mark.parametrize("act", ACTS)
@pytest.mark.parametrize("faults", [kills, full_disks])
def test_a_fault_at_any_step_loses_nothing(tmp_path, faults, act):
    assert len(list(faults(ACTS[act], tmp_path, random.Random(0)))) > 3


def test_a_damaged_cache_changes_no_answer(tmp_path):
    assert len(list(damaged_caches(tmp_path, random.Random(0), 15))) == 15


def test_twenty_people_get_their_own_answers_while_a_job_runs():
    workspace = cs.Workspace()
    workspace.save(blob_study(), "room")
    with server_on(workspace) as (_, client):
        seconds = full_room(client, workspace, "room", TOGGLES[::7], random.Random(0), each=3)
    assert len(seconds) == 60
