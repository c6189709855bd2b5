"""Find a marked pixel on the screen at three zooms, click it, and print its image coordinates.

A program of its own, as the pixel density is fixed when Qt starts.
"""

import sys
from pathlib import Path

sys.path.extend(map(str, Path(__file__).resolve().parents[1:3]))

import cv2
import numpy as np
from PySide6.QtCore import QPointF

import main  # noqa: F401

# isort: split
from dcftrack.app.gui.application import create_application
from support.window import Driver, drag_in_widget

directory = Path(sys.argv[1])
image = np.zeros((240, 320, 3), np.uint8)
image[77, 203, 0] = 255
(directory / "frames").mkdir()
cv2.imwrite(str(directory / "frames" / "0.png"), image)

application = create_application()
driver = Driver(directory)
driver.open(directory / "frames")
driver.window.banners.clear()
density = driver.canvas.devicePixelRatioF()
print(density)
for zoom in (1, 1.9, 6):
    driver.canvas.viewport.zoom(zoom, driver.canvas.viewport.to_widget(200, 80))
    screenshot = driver.canvas.grab().toImage()
    pixels = np.frombuffer(screenshot.constBits(), np.uint8).reshape(screenshot.height(), -1, 4).astype(float)
    moments = cv2.moments((pixels[..., 0] - pixels[..., 1] - 20).clip(min=0))
    position = QPointF(moments["m10"] / moments["m00"] + 0.5, moments["m01"] / moments["m00"] + 0.5) / density
    driver.window.commands.set_origin.trigger()
    drag_in_widget(driver.canvas, position, position)
    print(*driver.session.document.settings.calibration.origin)
    driver.session.undo()
driver.close()
