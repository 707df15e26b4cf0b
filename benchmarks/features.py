"""The research data's features, through the product's own path from bytes, cached on disk."""

import csv
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from agelens.config import Config
from agelens.vision.detect import Detector, load_detector
from agelens.vision.features import NAMES, load_extractor
from agelens.vision.prepare import prepare
from benchmarks.common import CACHE, DATA

READY_MADE_CROPS = ("appa-real", "utkface")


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
    dataset: str, kind: str = "dinov2", *, split_only: bool = False
) -> tuple[list[str], np.ndarray]:
    """Names and features in faces.csv's order. `split_only` keeps utkface's train and test."""
    detector = None if dataset in READY_MADE_CROPS else load_detector(Config())
    return load_with(dataset, kind, detector, split_only=split_only)


def load_with(
    dataset: str, kind: str, detector: Detector | None, *, split_only: bool = False
) -> tuple[list[str], np.ndarray]:
    """As `load`, with each photo's largest face by `detector`, or as-is with none."""
    faces = "largest" if detector else "as-is"
    names = [row["image"] for row in faces_table(dataset) if not split_only or row["split"]]
    found_by = detector.name if detector else "as-is"
    path = CACHE / f"{dataset}-{len(names)}-{found_by}-{NAMES[kind]}.npy"
    if not path.exists():
        prepared = (
            prepare(data, faces=faces, detector=detector) for data in photos(dataset, names)
        )
        stored = (photo.faces[0].crop or photo.data for photo in prepared)
        extractor = load_extractor(kind, Config())
        chunks = [extractor.extract(chunk) for chunk in iter(lambda: list(islice(stored, 128)), [])]
        CACHE.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft.npy")
        np.save(draft, np.concatenate(chunks))
        draft.replace(path)
    return names, np.load(path)
