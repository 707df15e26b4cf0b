import struct
import zlib
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from agelens.errors import InvalidInput, TooLarge
from agelens.vision import sketches
from agelens.vision.decode import decode
from agelens.vision.limits import MAX_FILE_BYTES
from agelens.vision.prepare import PHOTO_SIDE, prepare
from tests.support.pictures import difference, opened, saved
from tests.support.shared import shared_path

PICTURE = opened(sketches.draw(30, seed=1)).crop((20, 0, 260, 320)).reduce(4)
FORMATS = ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "MPO"]
# How a camera lays the picture in the file, for each EXIF orientation from 2 on.
SIDEWAYS = "FLIP_LEFT_RIGHT ROTATE_180 FLIP_TOP_BOTTOM TRANSPOSE ROTATE_90 TRANSVERSE ROTATE_270"
PNG_DEPTHS = {
    "0g": (1, 2, 4, 8, 16),
    "2c": (8, 16),
    "3p": (1, 2, 4, 8),
    "4a": (8, 16),
    "6a": (8, 16),
}


def stored(data):
    photo = prepare(data, faces="as-is", detector=None)
    image = opened(photo.data)
    assert (image.format, image.mode, image.size) == ("JPEG", "RGB", (photo.width, photo.height))
    return image


def sample(name):
    return shared_path(f"data/image-formats/{name}").read_bytes()


def colour_of(image, file_format, **options):
    return pytest.approx(stored(saved(image, file_format, **options)).getpixel((4, 4)), abs=3)


@pytest.mark.parametrize("file_format", FORMATS)
def test_every_format_gives_the_same_picture(file_format):
    assert difference(stored(saved(PICTURE, file_format, quality=95)), PICTURE) < 4


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize(("orientation", "turn"), list(enumerate(SIDEWAYS.split(), start=2)))
def test_every_orientation_comes_out_upright(file_format, orientation, turn):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = saved(PICTURE.transpose(Image.Transpose[turn]), file_format, exif=exif, quality=95)
    assert difference(stored(data), PICTURE) < 4


def test_nothing_of_the_metadata_is_stored():
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "secret"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "secret"
    plain = saved(PICTURE)
    for data in (
        saved(PICTURE, exif=exif),
        saved(PICTURE, comment="secret"),
        saved(PICTURE, xmp=b"secret"),
        plain + b"secret",
        plain + b"secret" + plain,
    ):
        assert b"secret" in data
        assert b"secret" not in prepare(data, faces="as-is", detector=None).data


def test_a_jpeg_that_needs_no_change_is_not_compressed_again():
    data = saved(PICTURE)
    assert prepare(data, faces="as-is", detector=None).data == data


def test_damaged_metadata_does_not_cost_the_photo():
    for options in ({"exif": b"Exif\0\0nonsense"}, {"icc_profile": b"nonsense" * 40}):
        assert difference(stored(saved(PICTURE, quality=95, **options)), PICTURE) < 4


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    for mode in ("RGB", "RGBA", "P"):
        image = Image.new("RGB", (8, 8), (204, 102, 51)).convert(mode)
        assert colour_of(image, "PNG", icc_profile=swapped) == (51, 102, 204)


def test_cmyk_keeps_its_colour():
    red = Image.new("CMYK", (8, 8), (0, 255, 255, 0))
    assert colour_of(red, "JPEG") == (255, 0, 0)
    assert colour_of(red, "TIFF") == (255, 0, 0)


@pytest.mark.parametrize(
    ("level", "file_format"),
    [
        (np.uint16(2**15), "PNG"),
        (np.uint16(2**15), "TIFF"),
        (np.uint16(2**11), "TIFF"),
        (np.int32(2**15), "TIFF"),
        (np.float32(0.5), "TIFF"),
    ],
)
def test_deep_grey_is_scaled_and_not_clipped(level, file_format):
    assert colour_of(Image.fromarray(np.full((8, 8), level)), file_format) == (128, 128, 128)


def test_what_is_transparent_becomes_white():
    assert colour_of(Image.new("RGBA", (8, 8), (0, 0, 0, 128)), "PNG") == (127, 127, 127)
    assert colour_of(Image.new("LA", (8, 8)), "PNG") == (255, 255, 255)
    assert colour_of(Image.new("P", (8, 8)), "GIF", transparency=0) == (255, 255, 255)


@pytest.mark.parametrize("size", [(4032, 300), (3000, 200), (9000, 1), (60_000, 3)])
def test_a_large_photo_is_stored_smaller(size):
    width, height = stored(saved(Image.new("RGB", size))).size
    assert 0.9 * PHOTO_SIDE <= width <= PHOTO_SIDE
    assert height == pytest.approx(width * size[1] / size[0], abs=1)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"%PDF-1.7", "not a JPEG"),
        (saved(PICTURE, "PPM"), "not a JPEG"),
        (saved(PICTURE)[:900], "damaged or incomplete"),
        (saved(PICTURE, "PNG")[:900], "damaged or incomplete"),
    ],
    ids=["empty", "document", "unlisted format", "cut JPEG", "cut PNG"],
)
def test_a_refusal_gives_its_reason(data, reason):
    with pytest.raises(InvalidInput, match=reason):
        stored(data)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    png = saved(PICTURE, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(TooLarge, match="250 megapixels"):
        stored(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def test_too_large_a_file_is_refused():
    with pytest.raises(TooLarge, match="256 MB"):
        stored(bytes(MAX_FILE_BYTES + 1))


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF"]),
    st.integers(40, 400),
    st.binary(max_size=8),
)
def test_a_damaged_file_is_read_or_refused(file_format, place, junk):
    data = saved(PICTURE, file_format)
    with suppress(InvalidInput):
        assert min(stored(data[:place] + junk + data[place + 4 :]).size) >= 1


@pytest.mark.parametrize(
    ("name", "same_as", "tolerance"),
    [
        *(
            (f"exif-orientation/Portrait_{n}.jpg", "exif-orientation/Portrait_1.jpg", 3)
            for n in range(2, 9)
        ),
        *(
            (f"pillow/hopper{end}", "pillow/hopper.bmp", 8)
            for end in (".avif", ".gif", ".tif", ".webp", "_lzw.tif")
        ),
        ("avif/kimono.rotate90.avif", "avif/kimono.avif", 4),
        ("heif/RGB_10__128x128.heif", "heif/RGB_16__128x128.png", 3),
        ("pillow/tiff_strip_cmyk_jpeg.tif", "pillow/pil_sample_cmyk.jpg", 5),
        *(
            (f"pngsuite/{name}.png", "pngsuite/tbbn3p08.png", 3)
            for name in ("tbbn2c16", "tbgn2c16", "tbgn3p08", "tbrn2c08", "tbwn3p08", "tbyn3p08")
        ),
        ("pngsuite/tbbn0g04.png", "pngsuite/tbwn0g16.png", 5),
    ],
)
def test_real_files_of_one_picture_agree(name, same_as, tolerance):
    assert difference(stored(sample(name)), stored(sample(same_as))) < tolerance


@pytest.mark.parametrize(
    "path", [f"{kind}{bits:02}" for kind, depths in PNG_DEPTHS.items() for bits in depths]
)
def test_each_kind_of_png_agrees_with_opencv(path):
    data = sample(f"pngsuite/basn{path}.png")
    raw = np.atleast_3d(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
    levels = raw / np.iinfo(raw.dtype).max
    alpha = levels[..., 3:] if raw.shape[2] == 4 else 1
    expected = 255 * (alpha * levels[..., :3][..., ::-1] + 1 - alpha)
    assert np.abs(np.asarray(decode(data, PHOTO_SIDE).image) - expected).max() < 2.5


def test_real_cameras_files():
    assert stored(sample("heif/arrow.heic")).size == (1536, 2048)
    assert stored(sample("pillow/sugarshack.mpo")).size == (640, 480)
    assert stored(sample("pillow/pil_sample_cmyk.jpg")).getpixel((2, 1))[0] > 200
    assert 60 < np.mean(stored(sample("pillow/16bit.cropped.tif"))) < 200
