"""Find Similar and Swap Identities from Here."""

from PySide6.QtWidgets import QInputDialog

from support.animals import draw_animals, get_animal_box, measure_error
from support.videos import write_video

POSES = [(40 + 30j, 0.0), (70 + 110j, 1.6), (160 + 60j, 0.8)]


def test_similar_animals_are_found_tracked_and_swapped(driver, tmp_path, monkeypatch):
    images = [draw_animals([(centre + index, angle) for centre, angle in POSES]) for index in range(8)]
    driver.open(write_video(tmp_path / "animals.mp4", images))
    driver.draw(get_animal_box(*POSES[0]))
    driver.press("W")
    assert "another target need a box on frame 0" in driver.errors[0]

    driver.press("Ctrl+F")
    driver.wait_until_idle()
    assert len(driver.targets) == 3 and driver.session.history.undo_label == "Find Similar"
    driver.track()
    first, nearest, _ = sorted(driver.targets, key=lambda target: target.track.get_box(0).x)

    driver.go_to(4)
    monkeypatch.setattr(QInputDialog, "getItem", lambda *arguments, **_: (arguments[3][0], True))
    driver.press("W")
    for target, frame, index in ((first, 3, 0), (first, 7, 1), (nearest, 7, 0)):
        assert measure_error(target.track.get_box(frame), POSES[index][0] + frame) < 3
    driver.press("Ctrl+Z")
    assert measure_error(first.track.get_box(7), POSES[0][0] + 7) < 3
