"""Getting model files, from a stand-in for the hub on loopback."""

import socket

import pytest
from huggingface_hub import constants

from agelens.config import Config
from agelens.errors import Unavailable
from agelens.vision import detect, dinov2
from agelens.vision.features import load_extractor
from tests.support.file_server import serving
from tests.support.pictures import yunet_folder

YUNET_PATH = f"/{detect.YUNET_REPOSITORY}/resolve/main/{detect.YUNET_FILE}"
DINOV2_PATH = f"/{dinov2.REPOSITORY}/resolve/main/{dinov2.WEIGHTS_FILE}"


@pytest.fixture
def hub_at(monkeypatch, tmp_path):
    """Point the hub's client at an address, with nothing downloaded yet."""

    def point(address):
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        detect._load_detector.cache_clear()
        return Config(cache_dir=tmp_path / "cache", dinov2_dir=None, yunet_dir=None)

    yield point
    detect._load_detector.cache_clear()


def test_yunet_is_downloaded_once(hub_at):
    with serving({YUNET_PATH: (yunet_folder() / detect.YUNET_FILE).read_bytes()}) as (hub, asked):
        assert detect.load_detector(hub_at(hub)).name == "yunet"
        asked.clear()
        assert detect.load_detector(hub_at(hub)).name == "yunet"
        assert asked == []


@pytest.mark.parametrize("status", [403, 404, 503])
def test_a_failing_hub_is_asked_once(hub_at, status):
    with serving({YUNET_PATH: status, DINOV2_PATH: status}) as (hub, asked):
        config = hub_at(hub)
        assert detect.load_detector(config).name == "cascade"
        with pytest.raises(Unavailable, match="set AGELENS_DINOV2_DIR"):
            load_extractor("dinov2", config)
        assert [path for path in asked if "/resolve/" in path] == [YUNET_PATH, DINOV2_PATH]


def test_an_unreachable_hub_gives_the_remedy(hub_at):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        config = hub_at(f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(Unavailable, match="Check the connection"):
            load_extractor("dinov2", config)


def test_a_chosen_folder_is_never_passed_over(tmp_path):
    config = Config(cache_dir=tmp_path, dinov2_dir=tmp_path, yunet_dir=tmp_path)
    with pytest.raises(Unavailable, match=r"AGELENS_YUNET_DIR .* has no face_detection"):
        detect.load_detector(config)
    with pytest.raises(Unavailable, match=r"AGELENS_DINOV2_DIR .* has no model\.safetensors"):
        load_extractor("dinov2", config)


@pytest.mark.parametrize("content", [b"", b"<html>Please sign in</html>"])
def test_wrong_files_are_named(tmp_path, content):
    config = Config(cache_dir=tmp_path, dinov2_dir=tmp_path, yunet_dir=tmp_path)
    for name in (detect.YUNET_FILE, dinov2.WEIGHTS_FILE):
        (tmp_path / name).write_bytes(content)
    with pytest.raises(Unavailable, match="is not a YuNet model"):
        detect.load_detector(config)
    with pytest.raises(Unavailable, match="is not facebook/dinov2-small's weights"):
        load_extractor("dinov2", config)
    (tmp_path / f"{dinov2.Dinov2.name}.onnx").write_bytes(content)
    with pytest.raises(Unavailable, match="is damaged"):
        load_extractor("dinov2", config)
