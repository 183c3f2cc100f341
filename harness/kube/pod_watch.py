"""Feed every change of a namespace's pods into the recorder, from one watch."""

import threading
import time

from ..errors import StagingError
from .api import AS_TABLE, Api, Json, Watch
from .recorder import Recorder
from .snapshots import Snapshot


class PodWatch:
    def __init__(self, api: Api, namespace: str, recorder: Recorder) -> None:
        self._api, self._recorder = api, recorder
        self._path = f"/api/v1/namespaces/{namespace}/pods"
        self._stopped = threading.Event()
        self.broken: str | None = None
        listing = api.request("GET", self._path, accept=AS_TABLE, includeObject="Object")
        self._column = [each["name"] for each in listing["columnDefinitions"]].index("Status")
        self._version = listing["metadata"]["resourceVersion"]
        self._record(listing, deleted=False)
        self._watch = self._open()
        threading.Thread(target=self._follow, daemon=True).start()

    def _open(self) -> Watch:
        return self._api.watch(self._path, includeObject="Object", resourceVersion=self._version, allowWatchBookmarks=1)

    def _record(self, table: Json, deleted: bool) -> None:
        for row in table["rows"] or []:
            self._recorder.saw(Snapshot(time.time(), row["object"], row["cells"][self._column], deleted))

    def _follow(self) -> None:
        try:
            while True:
                for event in self._watch:
                    if event["type"] == "ERROR":
                        raise StagingError(event["object"].get("message", "no reason given"))
                    if event["type"] != "BOOKMARK":  # which only keeps the version fresh enough to resume from
                        self._record(event["object"], deleted=event["type"] == "DELETED")
                    self._version = event["object"]["metadata"]["resourceVersion"]
                if self._stopped.wait(0.2):
                    return
                self._watch = self._open()  # servers and proxies end long watches; it resumes with no gap
        except Exception as error:  # whatever it was, the history now has a hole
            self.broken = f"The watch on the pods broke: {error}"

    def stop(self) -> None:
        self._stopped.set()
        self._watch.close()
