import pytest

from dcftrack.app.naming import make_unique_name


@pytest.mark.parametrize(
    ("name", "existing_names", "options", "expected"),
    [
        ("ball", ["Ball"], {}, "ball"),
        ("ball", ["ball", "ball (2)", "ball (4)"], {}, "ball (3)"),
        ("ball", ["Ball", "BALL (2)"], {"ignore_case": True}, "ball (3)"),
        ("{number}", ["{number}"], {"template": "{name}-{number}"}, "{number}-2"),
    ],
)
def test_make_unique_name(name, existing_names, options, expected):
    assert make_unique_name(name, iter(existing_names), **options) == expected
