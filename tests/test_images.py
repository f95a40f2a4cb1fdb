import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import PIL.Image
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from eyelab.images import ImageError, as_grey, find_images, image_size, read_image, read_size

ROWS, COLUMNS = np.mgrid[:48, :64]
CLEAN = (3 * COLUMNS + ROWS * 66 // 47).astype(np.uint8)  # 0 to 255, and unlike itself turned
RGB = np.dstack([CLEAN] * 3)
WIDE = CLEAN.astype(np.uint16)
OPAQUE = np.full_like(CLEAN, 255)
# How a camera stores the upright picture under each EXIF orientation.
STORED = {
    1: CLEAN,
    2: CLEAN[:, ::-1],
    3: CLEAN[::-1, ::-1],
    4: CLEAN[::-1],
    5: CLEAN.T,
    6: np.rot90(CLEAN),
    7: CLEAN[::-1, ::-1].T,
    8: np.rot90(CLEAN, -1),
}


def encoded(picture, format, **options):
    pillow_heif.register_heif_opener()
    if isinstance(picture, np.ndarray):
        picture = PIL.Image.fromarray(picture)
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def png(width, height, colour_type, rows):
    """A 16-bit PNG, which Pillow cannot write in colour."""

    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, colour_type, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + data) + chunk(b"IEND")


def assert_clean(image, within=0):
    assert image.dtype == np.uint8 and image.flags.c_contiguous and image.flags.writeable
    assert image.shape == CLEAN.shape
    assert np.abs(image.astype(int) - CLEAN).max() <= within


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(("format", "within"), [("JPEG", 3), ("HEIF", 8), ("PNG", 0), ("TIFF", 0)])
def test_turned_photos_come_upright(tmp_path, format, within, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / "photo"
    stored = np.dstack([STORED[orientation]] * 3)
    path.write_bytes(
        encoded(stored, format, exif=exif.tobytes(), **{"quality": 95} if within else {})
    )
    assert_clean(read_image(path), within)
    assert read_size(path) == (64, 48) == image_size(CLEAN)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_16_bit_files_of_any_real_depth(bits, channels):
    grey = np.round(CLEAN / 255 * (2**bits - 1)).astype(np.uint16)
    alpha = [np.full_like(grey, 65535)] * (channels in (2, 4))
    pixels = np.dstack([grey] * (1 if channels < 3 else 3) + alpha).squeeze()
    files = [png(64, 48, {1: 0, 2: 4, 3: 2, 4: 6}[channels], pixels)]
    if channels != 2:
        for order, compression in [("<", None), (">", None), ("<", "zlib"), (">", "zlib")]:
            file = io.BytesIO()
            tifffile.imwrite(file, pixels, byteorder=order, compression=compression)
            files.append(file.getvalue())
    if channels in (1, 3):
        for top in {65535, max(2**bits - 1, 256)}:
            header = f"P{5 if channels == 1 else 6} 64 48 {top}\n"
            files.append(header.encode() + pixels.astype(">u2").tobytes())
    for content in files:
        assert_clean(read_image(content))


@pytest.mark.parametrize(
    ("mode", "format", "within"),
    [
        ("LA", "PNG", 0),
        ("RGBA", "PNG", 0),
        ("CMYK", "TIFF", 0),
        ("CMYK", "JPEG", 6),
        ("F", "TIFF", 0),
        ("I", "TIFF", 0),
        ("RGB", "BMP", 0),
        ("L", "GIF", 0),
        ("RGB", "WEBP", 8),
        ("RGB", "AVIF", 8),
        ("L", "JPEG2000", 0),
    ],
)
def test_other_modes(mode, format, within):
    assert_clean(read_image(encoded(PIL.Image.fromarray(CLEAN).convert(mode), format)), within)


@pytest.mark.filterwarnings("error")
def test_a_palette_is_looked_up():
    picture = PIL.Image.fromarray(255 - CLEAN)
    picture.putpalette(np.arange(255, -1, -1).repeat(3).tolist())
    assert_clean(read_image(encoded(picture, "PNG", transparency=bytes(range(256)))))
    assert_clean(as_grey(picture))


def test_every_kind_of_source(tmp_path):
    content = encoded(CLEAN, "PNG")
    path = tmp_path / "Ölçü 目.JPG"  # the content decides the format, not the name
    path.write_bytes(content)
    with path.open("rb") as file:
        for source in (path, str(path), content, memoryview(content), file, file):
            assert_clean(read_image(source))
    with pytest.raises(FileNotFoundError):
        read_image(tmp_path / "absent.png")
    with pytest.raises(TypeError, match="path, bytes or a binary file"):
        read_image(CLEAN)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "HEIF", "TIFF", "BMP", "PPM", "WEBP", "GIF"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
def test_truncated_files_are_named(tmp_path, format, share):
    content = encoded(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8), format)
    (tmp_path / "cut").write_bytes(content[: int(len(content) * share)])
    with pytest.raises(ImageError, match=r"cut: .*truncated"):
        read_image(tmp_path / "cut")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"just some words", "not an image"),
        (png(9000, 9000, 0, []), "9000x9000 is past the limit of 80 megapixels"),
        (png(10_000, 10_000, 0, []), "past the limit"),
        (png(60_000, 60_000, 0, []), "past the limit"),
        (encoded(CLEAN, "EPS"), "EPS files are not read"),
    ],
    ids=range(6),
)
def test_bad_files(content, cause):
    with pytest.raises(ImageError, match=cause):
        read_image(content)


def test_50_megapixels():
    large = np.zeros((6144, 8192), np.uint8)
    large[-48:, -64:] = CLEAN
    assert_clean(read_image(encoded(large, "JPEG", quality=95))[-48:, -64:].copy(), within=3)


SAME_PICTURE = {
    "rgb": RGB,
    "rgba": np.dstack([RGB, OPAQUE]),
    "grey and alpha": np.dstack([CLEAN, OPAQUE]),
    "one channel": CLEAN[:, :, None],
    "0-1": CLEAN / 255,
    "0-1 half": (CLEAN / 255).astype(np.float16),
    "0-1 with alpha of 255": np.dstack([RGB / 255, OPAQUE]),
    "0-255": RGB.astype(np.float32),
    "0-4095": CLEAN * (4095 / 255),
    "int64": CLEAN.astype(np.int64),
    "list": CLEAN.tolist(),
    "10 bits": WIDE << 2,
    "12 bits rgb": np.dstack([WIDE << 4] * 3),
    "16 bits big-endian": (WIDE * 257).astype(">u2"),
    "all of uint32": CLEAN.astype(np.uint32) << 24,
    "positive int16": CLEAN.astype(np.int16) << 7,
    "signed int8": (CLEAN.astype(int) - 128).astype(np.int8),
    "signed int16": (CLEAN.astype(int) * 257 - 32768).astype(np.int16),
    "a little below 0": np.where(CLEAN == 0, -3, CLEAN.astype(np.int16)),
    "overshoot": np.where(CLEAN == 255, 270.0, np.where(CLEAN == 0, -9.0, CLEAN)),
    "fortran": np.asfortranarray(RGB),
    "strided": CLEAN.repeat(2, axis=1)[:, ::2],
    "reversed": CLEAN[::-1].copy()[::-1],
    "read-only": np.frombuffer(CLEAN.tobytes(), np.uint8).reshape(CLEAN.shape),
}


@pytest.mark.parametrize("kind", SAME_PICTURE)
def test_arrays_give_the_clean_pixels(kind):
    assert_clean(as_grey(SAME_PICTURE[kind]))


def test_a_clean_array_is_not_copied():
    assert as_grey(CLEAN) is CLEAN


def test_a_dim_16_bit_picture_stays_dim():
    assert np.array_equal(as_grey(WIDE // 3 * 257), CLEAN // 3)


@pytest.mark.parametrize("channels", [3, 4])
def test_colour_agrees_with_pillow(channels):
    colours = np.random.default_rng(0).integers(0, 256, (301, 503, channels), np.uint8)
    assert np.array_equal(as_grey(colours), PIL.Image.fromarray(colours).convert("L"))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.where(CLEAN == 7, np.nan, CLEAN), "NaN"),
        (np.where(CLEAN == 7, -np.inf, CLEAN), "infinity"),
        (CLEAN / 127.5 - 1, "runs from -1 to 1"),
        (np.zeros(5), r"shape .* not \(5,\)"),
        (np.zeros((3, 48, 64)), "channels last"),
        (np.zeros((2, 48, 64, 3)), "one image at a time"),
        (np.zeros((0, 5), np.uint8), "empty"),
        (np.zeros((4, 4), complex), "real numbers"),
        ([[1, 2], [3]], "one length"),
        (None, "not None"),
        ("photo.jpg", "read_image"),
        (np.broadcast_to(0.0, (9000, 9000)), "past the limit"),
    ],
)
def test_bad_arrays(image, cause):
    with pytest.raises(ImageError, match=cause):
        as_grey(image)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(
    arrays.arrays(
        st.one_of(
            arrays.boolean_dtypes(),
            arrays.integer_dtypes(),
            arrays.unsigned_integer_dtypes(),
            arrays.floating_dtypes(),
        ),
        arrays.array_shapes(min_dims=2, max_dims=2, max_side=5),
    )
)
def test_brighter_pixels_never_come_out_darker(pixels):
    try:
        grey = as_grey(pixels)
    except ImageError:
        assert pixels.dtype.kind == "f"
    else:
        assert (np.diff(grey.ravel()[pixels.ravel().argsort()].astype(int)) >= 0).all()


def test_find_images(tmp_path):
    wanted = ["A.JPG", "b.heic", "sub/目.Png"]
    for name in [*wanted, "notes.txt", "._A.JPG", ".ipynb_checkpoints/c.png", "empty/x.csv"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_images(tmp_path) == [tmp_path / name for name in wanted]
    named = [tmp_path / "b.heic", tmp_path / "absent.png"]
    assert find_images([*named, str(tmp_path)]) == [*named, *(tmp_path / n for n in wanted[::2])]
    with pytest.raises(ImageError, match="no images"):
        find_images(tmp_path / "empty")


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges on Windows")
def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    for name, other in ["ab", "ba"]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "x.png").touch()
        (tmp_path / name / "link").symlink_to(tmp_path / other)
    assert find_images(tmp_path / "a") == [tmp_path / "a/link/x.png", tmp_path / "a/x.png"]


def test_decoders_load_only_when_needed(tmp_path):
    (tmp_path / "a.jpg").write_bytes(encoded(CLEAN, "JPEG"))
    (tmp_path / "b.heic").write_bytes(encoded(RGB, "HEIF"))
    script = """if True:
        import sys
        from eyelab.images import as_grey, read_image
        as_grey([[0.5]])
        assert "PIL.Image" not in sys.modules
        read_image("a.jpg")
        assert "pillow_heif" not in sys.modules
        assert read_image("b.heic").shape == (48, 64)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
