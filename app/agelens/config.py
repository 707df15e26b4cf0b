"""The installation's settings, read from AGELENS_* environment variables."""

from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_cache_path, user_data_path
from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AGELENS_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("agelens", appauthor=False))
    database_url: str | None = None
    public_url: str | None = None
    # Downloaded weights are no personal data, so installations on one machine share them.
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("agelens", appauthor=False))
    dinov2_dir: Path | None = None
    yunet_dir: Path | None = None

    @field_validator("data_dir", "cache_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @field_validator("public_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.netloc or parts.query:
            raise ValueError("must look like https://example.org or https://example.org/agelens")
        return url.rstrip("/")

    @property
    def root_path(self) -> str:
        """The sub-path that a proxy serves the application under, or an empty string."""
        return urlsplit(self.public_url or "").path
