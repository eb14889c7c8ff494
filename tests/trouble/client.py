"""The requests that the dashboard's pages make, without a browser."""

import io
import json
import time
import urllib.request
from urllib.parse import quote, urlencode

from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from analysis.figures import wording
from analysis.figures.scene import scene_data
from analysis.workflows.mode_spec import ModeSpec
from analysis.workflows.modes import ModeAnalysis


class Client:
    def __init__(self, address):
        self.address = address
        self._callbacks = json.loads(self._ask("_dash-dependencies"))

    def trigger(self, component, value, *states):
        """The reply of the server's callback whose only input is this component."""
        return self._call(
            lambda own: [i["id"] for i in own["inputs"]] == [component], value, states
        )

    def picture(self, study, settings):
        query = urlencode({"study": study} | settings, doseq=True)
        reply = self._call(lambda own: own["output"] == "picture.data", query, ())
        shown = reply["response"]["picture"]["data"]
        return shown["scene"]["deformations"]["mode"]["step"], shown["differences"]

    def upload(self, upload_id, path, piece_bytes=2**23):
        """Yields after each piece."""
        content = path.read_bytes()
        for offset in range(0, len(content), piece_bytes):
            piece = FileStorage(
                io.BytesIO(content[offset : offset + piece_bytes]), quote(path.name)
            )
            boundary, body = encode_multipart({f"{offset}/{len(content)}": piece})
            self._ask(f"uploads/{upload_id}", body, f'multipart/form-data; boundary="{boundary}"')
            yield

    def _call(self, is_wanted, value, states):
        found = next(c for c in self._callbacks if not c["clientside_function"] and is_wanted(c))
        (given,), (component, _, name) = found["inputs"], found["output"].rpartition(".")
        request = {
            "output": found["output"],
            "outputs": [] if found["no_output"] else {"id": component, "property": name},
            "inputs": [given | {"value": value}],
            "state": [own | {"value": v} for own, v in zip(found["state"], states, strict=True)],
            "changedPropIds": [f"{given['id']}.{given['property']}"],
        }
        reply = self._ask("_dash-update-component", json.dumps(request).encode())
        return json.loads(reply or "{}")

    def _ask(self, path, body=None, kind="application/json"):
        request = urllib.request.Request(self.address + path, body, {"Content-Type": kind})
        with urllib.request.urlopen(request, timeout=120) as reply:
            return reply.read()


def right_picture(study, settings):
    """What `Client.picture` should get, computed here and with no cache."""
    picture = ModeAnalysis(study, ModeSpec.from_dict(settings)).picture()
    rows = json.loads(json.dumps(wording.difference_rows(picture, distinct=True)))
    return scene_data(picture)["deformations"]["mode"]["step"], rows


def wait_for(job, holds=lambda state: state.status != "running"):
    deadline = time.monotonic() + 120
    while not holds(state := job.state()):
        assert time.monotonic() < deadline, state
        time.sleep(0.02)
    return state
