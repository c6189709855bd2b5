import pytest

from dcftrack.app.formats import FormatError
from dcftrack.app.formats.keyframes import read_keyframes

HEADER = "frame,target,x,y,w,h\n"
EXPECTED = {"Zoë": ((0, (1.5, 2, 30, 40)), (9, (12.125, 6, 30, 40))), "ball": ((4, (0, -3, 8, 8)),)}


@pytest.fixture
def read_text(tmp_path):
    def write_and_read(text, encoding="utf-8"):
        (path := tmp_path / "keyframes.csv").write_bytes(text.encode(encoding))
        return read_keyframes(path)

    return write_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        HEADER + "0,Zoë,1.5,2,30,40\n9,Zoë,12.125,6,30,40\n4,ball,0,-3,8,8",
        HEADER
        + f"9, Zoë, 12.125, 6, 30, 40\n\n# x\n{HEADER}4,ball,0,-3,8,8,\n"
        + "0.0,Zoë,1.5,2,30,40\n" * 2,
        "sep=;\r\nTrial 1;;\r\nFrame;Target;X;Y;W;H\r\n0;Zoë;1,5;2;30;40\r\n9;Zoë;12,125;6;30;40\r\n"
        "4;ball;0;−3;8;8\r\n;;;;;\r\n",
        "Name\tLeft\tTop\tWidth (px)\tHeight (px)\tFrame number\tnote\nZoë\t1.5\t2\t30\t40\t0\n"
        "Zoë\t12.125\t6\t30\t40\t9\tblurred\nball\t0\t-3\t8\t8\t4\n",
        "frame id   x y w h\n0 Zoë 1.5 2 30 40\n9 Zoë  12.125 6 30 40\n4 ball 0 -3 8 8\n",
    ],
    ids=["clean", "typed", "semicolons", "tabs", "spaces"],
)
def test_every_spelling_gives_the_same_keyframes(read_text, text, encoding):
    assert list(read_text(text, encoding).items()) == list(EXPECTED.items())


@pytest.mark.parametrize("text", ["frame,x,y,w,h\n3,1,2,30,40", HEADER + "3,,1,2,30,40"])
def test_a_single_target_needs_no_name(read_text, text):
    assert read_text(text) == {"Target 1": ((3, (1, 2, 30, 40)),)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,a,1,2,30,40", "no header row"),
        (HEADER, "lists no keyframes"),
        ("frame,target,x,y,w,h,width\n0,a,1,2,3,4,5", "two columns for w"),
        (HEADER + "0,a,1,2,30", "row 2: it has no h"),
        (HEADER + "0,a,1,2,30,40\n5,,1,2,30,40", "row 3: it has no target"),
        (HEADER + "0,a,1,5,2,30,40", "row 2: it has more cells"),
        (HEADER + "-1,a,1,2,30,40", "row 2: -1 is not an integer of at least 0"),
        (HEADER + "0,a,nan,2,30,40", "row 2: 'nan' is not a number"),
        (HEADER + '0,a,"1,250",2,30,40', "row 2: 1,250 is ambiguous"),
        ("frame;x;y;w;h\n0;1.250;2,5;30;40", "row 2: 1.250 is ambiguous"),
        (HEADER + "0,a,1,2,30,40\n0,a,9,2,30,40", "row 3: an earlier row gives 'a' another box on frame 0"),
    ],
)
def test_an_invalid_file_is_rejected_with_its_cause(read_text, text, message):
    with pytest.raises(FormatError, match=message):
        read_text(text)
