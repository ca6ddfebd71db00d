"""The contenders on one collection of texts, with the peers' cached settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from .. import OURS
from ..field import Field, note
from ..files import read_json, write_json
from ..worker import Worker, scratch_folder
from .corpus import Corpus
from .host import OurHost, PeerHost
from .peers import PEERS, Peer


@dataclass(kw_only=True)
class SetsField(Field):
    dataset: Corpus
    recalls: list[float]
    largest_bytes: int  # Of the synthetic text.

    def ask(
        self,
        name: str,
        similarity: float,
        method: str,
        *arguments: object,
        peers: Mapping[str, type[Peer]] = PEERS,
    ) -> Any:
        """Each call has a new process, so no contender keeps anything of the texts."""
        with scratch_folder() as scratch:
            ours = partial(OurHost, self.dataset, similarity, scratch / "index")
            host = (
                ours if name == OURS else partial(PeerHost, self.dataset, similarity, peers[name])
            )
            with Worker(host) as worker:
                self.versions.add(worker.call("version"))
                return worker.call(method, *arguments)

    def settings(self, name: str, similarity: float) -> dict[float, Any]:
        """The fastest for each recall within reach. Ours are swept in every run."""
        if name == OURS:
            found = self.sweep(name, similarity, self.recalls)
        else:
            release = self.ask(name, similarity, "version")
            path = self.dataset.folder / f"{release}-{self.dataset.most}-{similarity}.json"
            found = {recall: s and tuple(s) for recall, s in read_json(path) or []}
            if missing := [recall for recall in self.recalls if recall not in found]:
                found |= self.sweep(name, similarity, missing)
                write_json(path, list(found.items()))
        return {recall: found[recall] for recall in self.recalls if found[recall]}

    def sweep(self, name: str, similarity: float, recalls: list[float]) -> dict[float, Any]:
        note(f"  sweeping {name} at similarity {similarity}")
        return dict(zip(recalls, self.ask(name, similarity, "sweep", recalls), strict=True))

    def plans(self, names: list[str], similarity: float) -> dict[str, dict[float, Any]]:
        plans = {}
        for name in names:
            with self.attempt(name):
                plans[name] = self.settings(name, similarity)
        return plans
