"""Conversion of decoded frames to 8-bit BT.709 BGR, for any colour tags. Tag values are ITU-T H.273's."""

from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

_YCGCO, _BT2020_CL, _CHROMA_DERIVED_CL, _ICTCP = 8, 10, 13, 14
_SWSCALE_MATRICES = frozenset((0, 1, 2, 4, 5, 6, 7, 9))
UNSUPPORTED_MATRICES = frozenset((11, 15, 16, 17))
"""Defined by H.273, but decoded like an untagged frame, as reserved values are."""
_PQ, _HLG = ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67

_REFERENCE_WHITE_NITS = 203
"""The HDR luminance that corresponds to SDR white (ITU-R BT.2408)."""
_PEAK_NITS = 1000
_PEAK = _PEAK_NITS / _REFERENCE_WHITE_NITS
_KNEE = 0.75
"""Linear light, relative to reference white, above which HDR highlights are compressed."""
_SDR_GAMMA = 2.4
_UINT16_MAX = 65535
_BLOCK_PIXEL_COUNT = 1 << 15
"""Keeps the floating-point intermediates in the CPU cache."""

# Matrices act on RGB column vectors.
_BT2020_LUMA = np.array([[0.2627, 0.6780, 0.0593]])
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0729], [-0.1246, 1.1329, -0.0083], [-0.0181, -0.1006, 1.1187]]
)
_P3_TO_BT709 = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]])
_YCGCO_TO_RGB = np.array([[1.0, -1, 1], [1, 1, 0], [1, -1, -1]])
_LMS_TO_RGB = np.linalg.inv(np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096)
_PQ_ICTCP_TO_LMS = np.linalg.inv(
    np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096
)
_HLG_ICTCP_TO_LMS = np.linalg.inv(
    np.array([[2048, 2048, 0], [3625, -7465, 3840], [9500, -9212, -288]]) / 4096
)


def reformat_frame(
    reformatter: VideoReformatter, frame: av.VideoFrame, size: tuple[int, int], pixel_format: str
) -> np.ndarray:
    """A copy of the pixels at `size` (width, height), even if swscale rejects the frame's matrix tag."""
    matrix = None
    if frame.colorspace not in _SWSCALE_MATRICES:
        matrix = {
            ColorPrimaries.BT709.value: Colorspace.ITU709,
            ColorPrimaries.BT2020.value: Colorspace.BT2020,
        }.get(frame.color_primaries, Colorspace.ITU601)
    converted = reformatter.reformat(
        frame, *size, pixel_format, src_colorspace=matrix, dst_colorspace=matrix, threads=1
    )
    # Without a conversion, the pixels are still the codec's reference for later frames.
    return np.array(converted.to_ndarray(), order="C", copy=True if converted is frame else None)


def convert_to_bgr(reformatter: VideoReformatter, frame: av.VideoFrame, size: tuple[int, int]) -> np.ndarray:
    """8-bit BGR at `size` (width, height), with HDR tone-mapped and wide gamuts converted."""
    matrix = frame.colorspace
    transfer = frame.color_trc
    if matrix == _CHROMA_DERIVED_CL and frame.color_primaries == ColorPrimaries.BT2020:
        matrix = _BT2020_CL
    has_custom_matrix = matrix in (_YCGCO, _BT2020_CL, _ICTCP) and not frame.format.is_rgb
    is_hdr = transfer in (_PQ, _HLG)
    if not (has_custom_matrix or is_hdr or frame.color_primaries == ColorPrimaries.BT2020):
        return reformat_frame(reformatter, frame, size, "bgr24")

    # swscale's own tone mapping takes seconds to initialise.
    pixels = reformat_frame(reformatter, frame, size, "yuv444p16le" if has_custom_matrix else "rgb48le")
    to_output = _get_gamut_matrix(frame)[::-1] * (_UINT16_MAX / (_PEAK if is_hdr else 1))
    output = np.empty(pixels.shape, np.uint8)
    row_count = max(_BLOCK_PIXEL_COUNT // size[0], 1)
    for top in range(0, len(pixels), row_count):
        block = pixels[top : top + row_count]
        if has_custom_matrix:
            linear = _decode_custom_matrix(block, matrix, transfer, frame.color_range == ColorRange.JPEG)
        else:
            linear = cv2.LUT(block, _build_linearization_table(transfer))
        if transfer == _HLG:
            # BT.2100's OOTF, whose system gamma is 1.2 at _PEAK_NITS.
            gain = np.maximum(cv2.transform(linear, _BT2020_LUMA), 1e-9) ** 0.2
            linear = cv2.multiply(linear, cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB), scale=_PEAK)
        quantized = _saturate_to_uint16(cv2.transform(linear, to_output))
        output[top : top + row_count] = cv2.LUT(quantized, _build_output_table(is_hdr))
    return output


def _get_gamut_matrix(frame: av.VideoFrame) -> np.ndarray:
    primaries = frame.color_primaries
    if primaries == ColorPrimaries.UNSPECIFIED and (
        frame.color_trc in (_PQ, _HLG) or frame.colorspace in (_BT2020_CL, _ICTCP)
    ):
        primaries = ColorPrimaries.BT2020
    if primaries == ColorPrimaries.BT2020:
        return _BT2020_TO_BT709
    return _P3_TO_BT709 if primaries == ColorPrimaries.SMPTE432 else np.eye(3)


def _saturate_to_uint16(values: np.ndarray) -> np.ndarray:
    return cv2.addWeighted(values, 1, values, 0, 0, dtype=cv2.CV_16U)


def _decode_custom_matrix(pixels: np.ndarray, matrix: int, transfer: int, is_full_range: bool) -> np.ndarray:
    """Linear RGB from 16-bit 4:4:4 samples, for the matrices that swscale lacks."""

    def linearize(signal: np.ndarray) -> np.ndarray:
        return cv2.LUT(_saturate_to_uint16(signal * _UINT16_MAX), _build_linearization_table(transfer))

    # H.273 quantises YCgCo's chroma with the excursion of luma.
    luma_span = 219 << 8
    chroma_span = (219 if matrix == _YCGCO else 224) << 8
    black = 0 if is_full_range else 16 << 8
    spans = [_UINT16_MAX] * 3 if is_full_range else [luma_span, chroma_span, chroma_span]
    normalization = np.column_stack([np.eye(3), [-black, -32768, -32768]]) / np.array(spans)[:, None]
    signal = cv2.transform(pixels.astype(np.float32), normalization)
    if matrix == _YCGCO:
        return linearize(cv2.transform(signal, _YCGCO_TO_RGB))
    if matrix == _ICTCP:
        lms = cv2.transform(signal, _HLG_ICTCP_TO_LMS if transfer == _HLG else _PQ_ICTCP_TO_LMS)
        return cv2.transform(linearize(lms), _LMS_TO_RGB)

    # Constant luminance (BT.2020, table 4): green is solved for in linear light.
    luma, cb, cr = cv2.split(signal)
    red = luma + np.where(cr <= 0, cr * 1.7184, cr * 0.9936)
    blue = luma + np.where(cb <= 0, cb * 1.9404, cb * 1.5816)
    solve_green = np.linalg.inv(np.vstack([[1, 0, 0], _BT2020_LUMA, [0, 0, 1]]))
    signal = cv2.merge([red, luma, blue])
    if transfer in (_PQ, _HLG):
        return cv2.transform(linearize(signal), solve_green)
    # In SDR, that light is the scene's, so it needs the camera's curve and not the display's.
    scene = np.where(signal < 0.081, signal / 4.5, (np.maximum(signal + 0.099, 0) / 1.099) ** (1 / 0.45))
    scene = np.maximum(cv2.transform(scene, solve_green), 0)
    return linearize(np.where(scene < 0.018, scene * 4.5, 1.099 * scene**0.45 - 0.099))


@cache
def _build_linearization_table(transfer: int) -> np.ndarray:
    """Maps a 16-bit signal to display light with reference white at 1, or for HLG to scene light."""
    signal = np.linspace(0, 1, _UINT16_MAX + 1)
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        linear = ratio ** (1 / 0.1593017578125) * 10_000 / _REFERENCE_WHITE_NITS
    elif transfer == _HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        linear = np.where(signal <= 0.5, signal**2 / 3, upper)
    else:
        linear = signal**_SDR_GAMMA
    return linear.astype(np.float32)


@cache
def _build_output_table(is_hdr: bool) -> np.ndarray:
    """Maps 16-bit linear light, up to _PEAK for HDR and to 1 for SDR, to an 8-bit SDR signal."""
    linear = np.linspace(0, _PEAK if is_hdr else 1, _UINT16_MAX + 1)
    if is_hdr:
        # A Reinhard curve with slope 1 at _KNEE, which reaches 1 at _PEAK.
        excess = np.maximum(linear - _KNEE, 0)
        compression = 1 / (1 - _KNEE) - 1 / (_PEAK - _KNEE)
        linear = np.minimum(linear, _KNEE) + excess / (1 + compression * excess)
    return np.rint(255 * linear ** (1 / _SDR_GAMMA)).astype(np.uint8)
