import random

import numpy as np
import pytest

from dcftrack.app.formats import FormatError, parse_number, read_boxes
from dcftrack.app.formats.numbers import parse_numbers

EXPECTED_BOXES = [[10.5, 20, 30, 40], [np.nan] * 4, [-3, 22, 31.25, 41]]
VALID_TEXT = "11.5,21,30,40\nNaN,NaN,NaN,NaN\n-2,23,31.25,41\n"


@pytest.fixture
def parse_text(tmp_path):
    def write_and_read(text, name="clip.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_boxes(tmp_path / name)

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        VALID_TEXT,
        VALID_TEXT.replace(",", "\t"),
        VALID_TEXT.replace(",", "  "),
        VALID_TEXT.replace(",", " , "),
        VALID_TEXT.replace(",", ";").replace(".", ","),
        VALID_TEXT.replace(",", "\t").replace(".", ","),
        VALID_TEXT.replace("\n", ",\r\n"),
        VALID_TEXT.replace("\n", "\r"),
        VALID_TEXT.replace("NaN", "0"),
        VALID_TEXT.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        f"# Größe\n{VALID_TEXT}".encode("cp1252"),
        VALID_TEXT.replace("NaN", ""),
        VALID_TEXT.replace("NaN,NaN,NaN,NaN", "0"),
        f"\ufeff\n# by the lab\nX, Y, Width, Height\n{VALID_TEXT}\n \n",
        "w,h,x,y\n30,40,11.5,21\nnan,nan,nan,nan\n31.25,41,-2,23",
        "sep=,\nTrial 4,,,\n\nx (px),y (px),w (px),h (px)\n" + VALID_TEXT,
        VALID_TEXT.replace("-", "−").replace("NaN", "#N/A"),
        'frame,x,y,w,h,notes\n1,11.5,21,30,40,"dark, far"\n2,,,,,gone\n3,-2,23,31.25,41,',
        "Frame\tLeft\tTop\tWidth\tHeight\n0\t11,5\t21\t30\t40\n1\n2\t-2\t23\t31,25\t41",
        "frame,x,y,w,h\n0,11.5,21,30,40\n\n1,,,,\n2,-2,23,31.25,41\n,,,,\n,,,,\n",
        "id x y w h\n7 11.5 21 30 40\n7 nan nan nan nan\n7 -2 23 31.25 41",
    ],
)
def test_every_box_file_variant_parses_to_the_same_boxes(parse_text, text):
    np.testing.assert_array_equal(parse_text(text), EXPECTED_BOXES)


def test_vot_regions_count_from_zero_and_become_upright_boxes(parse_text, tmp_path):
    boxes = parse_text("10,0,20,10,10,20,0,10\n1,2,3,4\nm5,6,2,3,0,6\n0\n")
    np.testing.assert_array_equal(boxes, [[0, 0, 20, 20], [1, 2, 3, 4], [5, 6, 2, 3], [np.nan] * 4])
    (tmp_path / "sequence").touch()
    assert parse_text("1,2,3,4", "groundtruth.txt").tolist() == [[1, 2, 3, 4]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no boxes"),
        ("1,2,3,4\n\n1,2,3,4", "line 2: it is empty"),
        ("1,2,3,4\n1,2,3", "line 2: expected four numbers"),
        ("0,1,2,3,4", "line 1: expected four numbers"),
        ("1,2,3,4\n1,2,x,4", "line 2: expected numbers"),
        ("x1,y1,x2,y2\n1,2,3,4", "line 1: expected a box or the headings"),
        ("1,2,3,4\n#DIV/0!,2,3,4", "line 2: expected numbers"),
        ("1,5;2;3;4\n1.200;2;3;4", "line 2: the numbers have both points and commas"),
        ("1,2,3,1e308", "line 1: expected four numbers"),
        ("1,1,31,41,40,40,1,-1,-1,-1", "line 1: this is a MOT row"),
        ("frame,x,y,w,h\n0,1,2,3,4\n2,1,2,3,4", "line 3: expected frame 1"),
        ("frame,time_s,target,x,y,w,h,cx,cy\n0,0,a,1,2,3,4,2,4", "line 2: .* export the track in the otb"),
        ("x,y,w,h\n1,2,3,4,5", "line 2: it has more cells"),
        pytest.param("1,2,3," + "7" * 200_000, "line 1: expected four", id="long"),
        (b"1,2,3,4\n# \x81\x8d", "save it as UTF-8"),
        (bytes(range(256)), "not a text file"),
    ],
)
def test_an_invalid_box_file_raises_with_the_line_number(parse_text, text, cause):
    with pytest.raises(FormatError, match=cause):
        parse_text(text)


@pytest.mark.parametrize(
    "valid_text", [VALID_TEXT, "frame;x;y;w;h;note\n0;1,5;2;3;4;a\n1;5;6;7;8;b", "m5,6,2,3,0,6\n0"]
)
def test_randomly_corrupted_box_files_parse_or_raise_format_error(parse_text, valid_text):
    rng = random.Random(0)
    parsed_count = 0
    for _ in range(150):
        text = list(valid_text)
        for _ in range(3):
            text[rng.randrange(len(text))] = rng.choice([*'0,;. \t\n-me"#(\0', "inf", "1e999", ""])
        try:
            boxes = parse_text("".join(text))
        except FormatError:
            continue
        parsed_count += 1
        assert all(np.isnan(box).all() or (np.isfinite(box).all() and min(box[2:]) > 0) for box in boxes)
    assert parsed_count


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1,5", 1.5), (" 1.5 ", 1.5), ("0,125", 0.125), ("−2e3", -2000), ("０．２５", 0.25)],
)
def test_a_typed_number_may_have_a_decimal_comma(text, expected):
    assert parse_number(text) == expected


@pytest.mark.parametrize("text", ["1,500", "1,234.5", "", "nan", "inf", "1 m"])
def test_an_ambiguous_or_invalid_number_is_rejected(text):
    with pytest.raises(ValueError, match=r"ambiguous|not a number"):
        parse_number(text)


@pytest.mark.parametrize("text", ["1.5,2,3,4", "(1.5, 2, 3, 4)", "1.5 2 3 4", "1,5;2;3;4", "1,5 2 3 4"])
def test_a_typed_box_accepts_each_separator(text):
    assert parse_numbers(text, "X,Y,W,H") == (1.5, 2, 3, 4)
