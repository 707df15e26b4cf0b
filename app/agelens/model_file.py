"""A trained model as one safetensors file: arrays, a JSON manifest and a checksum of both."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from agelens.errors import InvalidInput
from agelens.learning.age_groups.bounds import AgeGroups
from agelens.learning.age_groups.model import AgeGroupModel
from agelens.learning.model import AgeModel

VERSION = 1
MAX_BYTES = 512 * 2**20
_MANIFEST, _CHECKSUM = "agelens", "sha256"
_DAMAGED = "This is not an AgeLens model file, or it is damaged. Export the model again."

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class About:
    extractor: str
    faces: Literal["largest", "as-is"]  # how most of the study's photos were framed
    n_rated: int
    n_ratings: int
    mae: float  # held out, in years
    simulated: bool  # its raters were not people
    credit: str


@dataclass(frozen=True)
class SavedModel:
    about: About
    ages: AgeModel
    groups: AgeGroups
    classifier: AgeGroupModel | None  # None where there were too few faces for one

    def to_bytes(self) -> bytes:
        """The same model always gives the same bytes."""
        arrays: Arrays = {}
        manifest = {"version": VERSION, "about": asdict(self.about), "bounds": self.groups.bounds}
        for name, part in (("ages", self.ages), ("classifier", self.classifier)):
            if part is not None:
                own, manifest[name] = part.to_parts()
                arrays |= {f"{name}/{key}": array for key, array in own.items()}
        return pack(arrays, manifest)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            arrays, manifest = unpack(data)
            if manifest["version"] > VERSION:
                raise InvalidInput(
                    f"This model file has format {manifest['version']}, from a newer AgeLens. "
                    f"This one reads up to format {VERSION}: upgrade it."
                )
            classifier = manifest.get("classifier")
            return cls(
                About(**manifest["about"]),
                AgeModel.from_parts(_below("ages/", arrays), manifest["ages"]),
                AgeGroups(tuple(manifest["bounds"])),
                classifier and AgeGroupModel.from_parts(_below("classifier/", arrays), classifier),
            )
        except InvalidInput:
            raise
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InvalidInput(_DAMAGED) from error


def pack(arrays: Arrays, manifest: dict[str, Any]) -> bytes:
    arrays = arrays | {_MANIFEST: np.frombuffer(json.dumps(manifest).encode(), np.uint8)}
    return safetensors.numpy.save(arrays | {_CHECKSUM: np.frombuffer(_digest(arrays), np.uint8)})


def unpack(data: bytes) -> tuple[Arrays, dict[str, Any]]:
    arrays = safetensors.numpy.load(data)
    if arrays.pop(_CHECKSUM).tobytes() != _digest(arrays):
        raise InvalidInput(_DAMAGED)
    return arrays, json.loads(arrays.pop(_MANIFEST).tobytes())


def _digest(arrays: Arrays) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.digest()


def _below(prefix: str, arrays: Arrays) -> Arrays:
    return {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}
