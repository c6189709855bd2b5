"""Directories of clips in which a square crosses zones at known times."""

from support.videos import draw_squares, write_video

FPS = 25
FRAME_COUNT = 30
SPEED_PX = 4
"""Per frame, to the right."""
STATIC_BOX = (240, 170, 40, 40)


def get_start_box(index):
    return (20 + 4 * (index % 10), 40, 40, 40)


def get_time_beyond(index, border_x, frame_count=FRAME_COUNT):
    """The seconds for which the moving square's centre is right of `border_x` in clip `index`."""
    centre_x = get_start_box(index)[0] + 20
    return sum(centre_x + SPEED_PX * frame >= border_x for frame in range(frame_count)) / FPS


def write_arena_videos(directory, video_count, frame_count=FRAME_COUNT):
    """Write mouse1.mp4 and so on, each with a moving square and a static one."""
    directory.mkdir(exist_ok=True)
    for index in range(video_count):
        x, y, *_ = get_start_box(index)
        moving = [(x + SPEED_PX * frame, y) for frame in range(frame_count)]
        images = draw_squares(moving, [STATIC_BOX[:2]] * frame_count)
        write_video(directory / f"mouse{index + 1}.mp4", images, FPS)
    return directory


def run_in_process(function, items, *_):
    """A replacement for `run_all` that starts no worker processes."""
    yield from enumerate(map(function, items))
