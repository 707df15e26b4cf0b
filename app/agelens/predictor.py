"""A saved model at work: photos in, ages out, with no database."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Self, cast, get_args

from agelens import model_file
from agelens.config import Config
from agelens.errors import InvalidInput, TooLarge
from agelens.estimate import Estimate
from agelens.model_file import SavedModel
from agelens.terms import FaceMode, FeatureKind
from agelens.vision.detect import load_detector
from agelens.vision.features import NAMES, load_extractor
from agelens.vision.limits import MAX_FILE_BYTES
from agelens.vision.prepare import prepare

Photo = str | PathLike[str] | bytes


class Predictor:
    """Safe to share between threads."""

    def __init__(self, saved: SavedModel, config: Config) -> None:
        kinds = {name: kind for kind, name in NAMES.items()}
        if saved.about.extractor not in kinds:
            raise InvalidInput(
                f"This model was trained on the features “{saved.about.extractor}”, and this "
                f"version of AgeLens computes only {' and '.join(kinds)}. Retrain the model, or "
                "use the version that made it."
            )
        self.about = saved.about
        self._saved, self._config = saved, config
        self._extractor = load_extractor(cast(FeatureKind, kinds[saved.about.extractor]), config)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return cls(SavedModel.from_bytes(_read(Path(path), model_file.MAX_BYTES)), Config())

    def predict(
        self, photos: Photo | Iterable[Photo], *, faces: FaceMode | None = None
    ) -> list[Estimate]:
        """An estimate for each photo, given as a path or as a file's bytes, in order.

        `faces` is "largest", "all" (an estimate for each face) or "as-is" (the photo is a face
        crop already). By default photos are framed as the study's were.
        """
        if faces not in (None, *get_args(FaceMode)):
            raise InvalidInput("faces must be largest, all or as-is.")
        estimates = []
        several = [photos] if isinstance(photos, str | PathLike | bytes) else photos
        for number, photo in enumerate(several, 1):
            name = f"photo {number}" if isinstance(photo, bytes) else str(Path(photo))
            data = photo if isinstance(photo, bytes) else _read(Path(photo), MAX_FILE_BYTES)
            try:
                estimates += self.estimate(name, self.frame(data, faces))
            except InvalidInput as refusal:
                raise type(refusal)(f"{name}: {refusal}") from None
        return estimates

    def frame(self, data: bytes, faces: FaceMode | None = None) -> list[tuple[bytes, bool]]:
        """Each face's JPEG, just as an import would store it, and whether a face was found."""
        faces = faces or self.about.faces
        detector = None if faces == "as-is" else load_detector(self._config)
        photo = prepare(data, faces=faces, detector=detector)
        return [(face.crop or photo.data, face.found) for face in photo.faces]

    def estimate(self, image: str, framed: list[tuple[bytes, bool]]) -> list[Estimate]:
        features = self._extractor.extract([jpeg for jpeg, _ in framed])
        ages = self._saved.ages.predict(features)
        groups, classifier = self._saved.groups, self._saved.classifier
        by_age = groups.assign(ages.age)
        classified = classifier.predict(features) if classifier else None
        group = classified.group if classified else by_age
        return [
            Estimate(
                image=image,
                age=float(ages.age[row]),
                low=float(ages.low[row]),
                high=float(ages.high[row]),
                age_group=groups.labels[group[row]],
                face=row + 1,
                face_found=found,
                unusual=bool(ages.unlike[row]),
                group_disagrees=bool(group[row] != by_age[row]),
                group_probabilities=(
                    dict(zip(groups.labels, classified.probabilities[row].tolist(), strict=True))
                    if classified
                    else None
                ),
            )
            for row, (_, found) in enumerate(framed)
        ]


def _read(path: Path, limit: int) -> bytes:
    if path.stat().st_size > limit:
        raise TooLarge(f"{path} is larger than the limit of {limit // 2**20} MB.")
    return path.read_bytes()
