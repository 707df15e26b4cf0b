"""Every table, by the name that services use."""

from agelens.db.tables.accounts import Attempt, AuditEntry, Credential, Membership, User
from agelens.db.tables.base import Base
from agelens.db.tables.faces import Face, FaceName, FeatureVector, Image, Photo
from agelens.db.tables.jobs import Job, Worker
from agelens.db.tables.models import ModelFile, ModelRun, Prediction
from agelens.db.tables.ratings import (
    COUNTED,
    RATED,
    Consent,
    Invitation,
    QueueEntry,
    Rater,
    RaterSession,
    Trial,
    pseudonym,
)
from agelens.db.tables.results import FaceStatistics, RaterStatistics, Result
from agelens.db.tables.studies import Import, Study, UploadChunk

__all__ = [
    "COUNTED",
    "RATED",
    "Attempt",
    "AuditEntry",
    "Base",
    "Consent",
    "Credential",
    "Face",
    "FaceName",
    "FaceStatistics",
    "FeatureVector",
    "Image",
    "Import",
    "Invitation",
    "Job",
    "Membership",
    "ModelFile",
    "ModelRun",
    "Photo",
    "Prediction",
    "QueueEntry",
    "Rater",
    "RaterSession",
    "RaterStatistics",
    "Result",
    "Study",
    "Trial",
    "UploadChunk",
    "User",
    "Worker",
    "pseudonym",
]
