"""The research data's features, through the product's own path from bytes, cached on disk."""

import csv
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from agelens.config import Config
from agelens.vision.detect import load_detector
from agelens.vision.features import NAMES, load_extractor
from agelens.vision.prepare import prepare
from benchmarks.common import CACHE, DATA

# omi's faces stand in a scene, so they get the default. The other two are ready-made crops.
FACE_MODES = {"omi": "largest", "appa-real": "as-is", "utkface": "as-is"}


def faces_table(dataset: str) -> list[dict[str, str]]:
    with (DATA / dataset / "faces.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def photos(dataset: str, names: Sequence[str]) -> Iterator[bytes]:
    if dataset == "omi":
        yield from ((DATA / "omi/images" / name).read_bytes() for name in names)
        return
    with zipfile.ZipFile(next((DATA / dataset).glob("*.zip"))) as archive:
        yield from map(archive.read, names)


def load(
    dataset: str,
    kind: str = "dinov2",
    *,
    split_only: bool = False,
    faces: str | None = None,
    config: Config | None = None,
) -> tuple[list[str], np.ndarray]:
    """Names and features in faces.csv's order. `split_only` keeps utkface's train and test."""
    config = config or Config()
    faces = faces or FACE_MODES[dataset]
    detector = None if faces == "as-is" else load_detector(config)
    names = [row["image"] for row in faces_table(dataset) if not split_only or row["split"]]
    found_by = detector.name if detector else "as-is"
    path = CACHE / f"{dataset}-{len(names)}-{found_by}-{NAMES[kind]}.npy"
    if not path.exists():
        prepared = (
            prepare(data, faces=faces, detector=detector) for data in photos(dataset, names)
        )
        stored = (photo.faces[0].crop or photo.data for photo in prepared)
        extractor = load_extractor(kind, config)
        chunks = [extractor.extract(chunk) for chunk in iter(lambda: list(islice(stored, 128)), [])]
        CACHE.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft.npy")
        np.save(draft, np.concatenate(chunks))
        draft.replace(path)
    return names, np.load(path)
