"""`dcftrack train`: features learned through the filter, from annotated clips."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from statistics import fmean
from time import monotonic
from typing import TYPE_CHECKING

from ...trackers import WeightsUnavailable
from ...trackers.networks.devices import DEVICES
from ..evaluation import AnnotatedClip, find_clips
from ..formats import FormatError, check_writable, lock_exclusively, write_file
from ..formats.numbers import parse_integer
from ..formats.typed_values import parse_count, parse_positive
from ..media import parse_path
from ..training.config import DEFAULT_RATES, TrainingConfig
from . import INTERRUPTED, options
from .argument_types import create_argument_type
from .console import ConsoleJobListener, create_progress_bar, print_message
from .signals import defer_termination

if TYPE_CHECKING:
    from ..training.checkpoint import Checkpoint
    from ..training.pairs import Crops
    from ..training.trainer import Trainer

CHECKPOINT_INTERVAL_S = 30
MAX_BATCH_SIZE = 256
# The reported loss is the mean of this many steps.
LOSS_WINDOW_STEPS = 100


def add_arguments(parser: ArgumentParser) -> None:
    def add_plan_option(name: str, help_text: str, **kwargs: object) -> None:
        parser.add_argument(f"--{name}", default=getattr(TrainingConfig, name), help=help_text, **kwargs)  # type: ignore[arg-type]

    integer_type = create_argument_type(parse_integer)
    options.add_clip_arguments(parser)
    parser.add_argument("-o", "--output", type=parse_path, metavar="FILE", help="default: FORM.safetensors")
    parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")
    add_plan_option(
        "form", "cfnet (default) trains a small network; cfcf tunes a backbone", choices=DEFAULT_RATES
    )
    add_plan_option("loss", "default: %(default)s", choices=("l2", "logistic"))
    add_plan_option(
        "steps", "0 writes the starting weights (default: %(default)s)", type=integer_type, metavar="N"
    )
    add_plan_option(
        "batch",
        "pairs in a step (default: %(default)s)",
        type=create_argument_type(parse_count),
        metavar="N",
    )
    parser.add_argument(
        "--learning-rate",
        type=create_argument_type(parse_positive),
        metavar="R",
        help="default: " + ", ".join(f"{rate:g} for {form}" for form, rate in DEFAULT_RATES.items()),
    )
    add_plan_option("seed", "default: %(default)s", type=integer_type, metavar="N")
    add_plan_option("weights", "a safetensors file to start from", metavar="FILE")
    add_plan_option("backbone", "for cfcf, its name in timm (default: ccot's)", metavar="NAME")
    add_plan_option("layers", "for cfcf, the strides to tune, such as 8+16 (default: ccot's)", metavar="A+B")
    parser.add_argument("--device", choices=DEVICES, default="auto")


def run(arguments: Namespace) -> int:
    plan = _create_plan(arguments)
    output = arguments.output or Path(f"{plan.form}.safetensors")
    clips = find_clips(*arguments.clips)
    check_writable(output)
    with lock_exclusively(
        output.with_name(f".{output.name}.lock"), f"another training run is writing {output}"
    ):
        if output.exists() and not arguments.overwrite:
            raise FormatError(f"{output} already exists: choose another output, or add --overwrite")
        return _train_and_write(output, plan, clips, arguments.device)


def _train_and_write(output: Path, plan: TrainingConfig, clips: Sequence[AnnotatedClip], device: str) -> int:
    # These take seconds to import, which --help and the errors above do not wait for.
    from ..training.checkpoint import Checkpoint
    from ..training.pairs import read_crops
    from ..training.trainer import Trainer

    with closing(ConsoleJobListener()) as listener:
        try:
            trainer = Trainer(plan, device, listener.report_preparation)
        except WeightsUnavailable as error:
            raise FormatError(str(error)) from None  # Without the advice to use another tracker.
    checkpoint = Checkpoint(Path(f"{output}.checkpoint"), trainer, [clip.name for clip in clips])
    if checkpoint.path.exists():
        checkpoint.restore()
        print_message(f"Resuming from {checkpoint.path}, after step {len(trainer.losses)} of {plan.steps}.")
    if not trainer.is_finished:
        crops = []
        with create_progress_bar("Reading", len(clips), " clips") as bar:
            for clip in clips:
                crops.append(read_crops(clip, trainer.model.config, trainer.model.patch_size, len(clips)))
                bar.update()
        _run_steps(trainer, crops, checkpoint)
    if not trainer.is_finished:
        print_message(
            f"Interrupted after step {len(trainer.losses)}. The same command resumes from {checkpoint.path}."
        )
        return INTERRUPTED
    write_file(output, trainer.model.serialise_weights())
    checkpoint.path.unlink(missing_ok=True)
    tracker_name = "cfnet" if plan.form == "cfnet" else "ccot"
    print_message(f"Wrote {output}. To track with it: --tracker {tracker_name} --set weights={output}")
    return 0


def _create_plan(arguments: Namespace) -> TrainingConfig:
    if arguments.form != "cfcf" and (arguments.backbone or arguments.layers):
        raise ValueError("--backbone and --layers need --form cfcf")
    if arguments.batch > MAX_BATCH_SIZE:
        raise ValueError(f"--batch is at most {MAX_BATCH_SIZE}, not {arguments.batch}")
    if arguments.seed >= 2**64:
        raise ValueError(f"--seed must be below 2**64, got {arguments.seed}")
    return TrainingConfig(
        form=arguments.form,
        loss=arguments.loss,
        steps=arguments.steps,
        batch=arguments.batch,
        learning_rate=arguments.learning_rate or DEFAULT_RATES[arguments.form],
        seed=arguments.seed,
        weights=arguments.weights and str(parse_path(arguments.weights)),
        backbone=arguments.backbone,
        layers=arguments.layers,
    )


def _run_steps(trainer: Trainer, crops: Sequence[Crops], checkpoint: Checkpoint) -> None:
    last_save_time = monotonic()
    steps = trainer.config.steps
    with (
        defer_termination() as stop,
        create_progress_bar(f"Training on {trainer.device}", steps, " steps") as bar,
    ):
        bar.update(len(trainer.losses))
        while not (trainer.is_finished or stop.is_set()):
            trainer.run_step(crops)
            loss = f"loss {fmean(trainer.losses[-LOSS_WINDOW_STEPS:]):.3f}"
            bar.set_postfix_str(loss, refresh=False)
            bar.update()
            if monotonic() - last_save_time > CHECKPOINT_INTERVAL_S or trainer.is_finished:
                checkpoint.save()
                last_save_time = monotonic()
                print_message(f"Step {len(trainer.losses)} of {steps}: {loss}")
        if not trainer.is_finished:
            checkpoint.save()
