"""Known BT.709 colours, encoded by the equations of BT.2020, BT.2100, BT.2408 and H.273, decode correctly."""

import av
import numpy as np
import pytest

from dcftrack.app.media import open_clip

BT709, BT2020, PQ, HLG = 1, 9, 16, 18
COLORS = np.array(
    [
        *[(200, 60, 50), (70, 160, 70), (50, 70, 190), (220, 200, 60), (194, 150, 130), (90, 190, 210)],
        *[(0, 0, 0), (30, 30, 30), (128, 128, 128), (220, 220, 220)],
    ]
)
PATCH_SIZE = 16


def compute_rgb_to_xyz(*chromaticities):
    *primaries, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*chromaticities, (0.3127, 0.3290)))
    matrix = np.column_stack(primaries)
    return matrix * np.linalg.solve(matrix, white)


BT2020_TO_XYZ = compute_rgb_to_xyz((0.708, 0.292), (0.170, 0.797), (0.131, 0.046))
BT709_TO_BT2020 = np.linalg.inv(BT2020_TO_XYZ) @ compute_rgb_to_xyz((0.64, 0.33), (0.3, 0.6), (0.15, 0.06))
LUMA = BT2020_TO_XYZ[1]


def apply_oetf(light, transfer):
    if transfer == PQ:
        power = light ** (2610 / 16384)
        return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    if transfer == HLG:
        upper = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
        return np.where(light <= 1 / 12, np.sqrt(3 * light), upper)
    return np.where(light < 0.018, 4.5 * light, 1.099 * light**0.45 - 0.099)


def encode_colors(display_light, matrix, transfer):
    """Normalised luma and chroma from linear BT.709 light with reference white at 1."""
    light = display_light @ BT709_TO_BT2020.T
    if transfer == PQ:
        light = light * 203 / 10_000
    elif transfer == HLG:
        light = light * 203 / 1000
        light = light * np.maximum(light @ LUMA, 1e-12)[:, None] ** (-0.2 / 1.2)
    else:
        signal = light ** (1 / 2.4)
        light = np.where(signal < 0.081, signal / 4.5, ((signal + 0.099) / 1.099) ** (1 / 0.45))
    signal = apply_oetf(light, transfer)
    red, _, blue = signal.T
    if matrix == 14:
        lms = light @ np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]).T / 4096
        chroma = {
            PQ: [[6610, -13613, 7003], [17933, -17390, -543]],
            HLG: [[3625, -7465, 3840], [9500, -9212, -288]],
        }[transfer]
        return apply_oetf(lms, transfer) @ np.array([[2048, 2048, 0], *chroma]).T / 4096
    if matrix in (10, 13):
        luma = apply_oetf(light @ LUMA, transfer)
        cb = (blue - luma) / np.where(blue <= luma, 1.9404, 1.5816)
        return np.column_stack([luma, cb, (red - luma) / np.where(red <= luma, 1.7184, 0.9936)])
    luma = signal @ LUMA
    return np.column_stack([luma, (blue - luma) / 1.8814, (red - luma) / 1.4746])


def quantize(signal, chroma_span=224):
    return (signal * [219, chroma_span, chroma_span] + [16, 128, 128]) * 4


def write_patches(path, codes, matrix, transfer, primaries, color_range=1):
    """Lossless 10-bit 4:2:0 with one square patch for each row of `codes`."""
    frame = av.VideoFrame(len(codes) * PATCH_SIZE, PATCH_SIZE, "yuv420p10le")
    for plane, values in zip(frame.planes, np.rint(codes).T, strict=True):
        samples = np.zeros((plane.height, plane.line_size // 2), "<u2")
        samples[:, : plane.width] = np.repeat(values, plane.width // len(codes))
        plane.update(samples.tobytes())
    with av.open(str(path), "w") as container:
        tags = f"colormatrix={matrix}:transfer={transfer}:colorprim={primaries}"
        stream = container.add_stream("libx265", 30, {"x265-params": f"lossless=1:log-level=none:{tags}"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, "yuv420p10le"
        encoder.color_range = frame.color_range = color_range
        container.mux(stream.encode(frame) + stream.encode())
    return path


def read_patches(path):
    with open_clip(path) as clip:
        image = clip.read(0).image
        assert np.array_equal(clip.read(0).image, image)
    return image[PATCH_SIZE // 2, PATCH_SIZE // 2 :: PATCH_SIZE, ::-1].astype(int)


@pytest.mark.parametrize(
    ("matrix", "transfer"),
    [(9, HLG), (9, PQ), (9, BT709), (10, BT709), (10, PQ), (12, HLG), (13, BT709), (14, PQ), (14, HLG)],
)
def test_bt2020_video_decodes_to_its_source_colors(tmp_path, matrix, transfer):
    codes = quantize(encode_colors((COLORS / 255) ** 2.4, matrix, transfer))
    path = write_patches(tmp_path / "clip.mp4", codes, matrix, transfer, BT2020)
    np.testing.assert_allclose(read_patches(path), COLORS, atol=3)


@pytest.mark.parametrize("transfer", [HLG, PQ])
def test_highlights_above_reference_white_stay_distinct(tmp_path, transfer):
    light = np.outer([1, 1.5, 2.5, 1000 / 203], np.ones(3))
    codes = quantize(encode_colors(light, 9, transfer))
    levels = read_patches(write_patches(tmp_path / "clip.mp4", codes, 9, transfer, BT2020))[:, 1]
    assert levels[0] >= 240 and np.all(np.diff(levels) > 0) and levels[-1] == 255


@pytest.mark.parametrize("color_range", [1, 2])
def test_ycgco_decodes_to_its_source_colors(tmp_path, color_range):
    signal = COLORS / 255 @ np.array([[1, 2, 1], [-1, 2, -1], [2, 0, -2]]).T / 4
    codes = quantize(signal, 219) if color_range == 1 else signal * 1023 + [0, 512, 512]
    path = write_patches(tmp_path / "clip.mp4", codes, 8, BT709, BT709, color_range)
    np.testing.assert_allclose(read_patches(path), COLORS, atol=2)


@pytest.mark.parametrize("matrix", [*range(1, 19), 255])
@pytest.mark.parametrize("pixel_format", ["yuv420p", "gray", "gray16le"])
def test_every_matrix_tag_decodes_grey_as_grey(tmp_path, matrix, pixel_format):
    frame = av.VideoFrame(16, 16, pixel_format)
    for plane in frame.planes:
        plane.update(bytes([128]) * plane.buffer_size)
    with av.open(str(tmp_path / "clip.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 30)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = 16, 16, pixel_format
        encoder.colorspace = frame.colorspace = matrix
        container.mux(stream.encode(frame) + stream.encode())
    with open_clip(tmp_path / "clip.mkv") as clip:
        np.testing.assert_allclose(clip.read(0).image, 129, atol=2)
