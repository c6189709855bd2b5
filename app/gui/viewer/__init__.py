"""The centre of the window: the canvas, the transport controls and the timeline."""
