"""Teach: while a 720p video of six shapes plays."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from timing import Bench, open_window, print_row, time_action, wait_until

from shapescope.app.window.main_window import MainWindow
from shapescope.core import Model
from shapescope.core.io.video_writer import VideoWriter
from shapescope.core.sources.demo import DemoSource


def write_clip(path: Path) -> Path:
    """Write a second of the demo scene, in which no figure comes or goes."""
    scene = DemoSource((1280, 720))
    video = VideoWriter(path)
    scene.seek(150)
    for _ in range(30):
        frame = scene.read()
        video.append(frame.image, frame.timestamp)
    video.close()
    return path


def time_recording(window: MainWindow, name: str) -> float:
    """Return the milliseconds from pressing the record button until an object has the new label."""
    model_store = window.model_store
    teach = window.teach

    def has_new_label() -> bool:
        return any(
            geometry.tracked_object.smoothed_prediction.label == name
            for geometry in window.live.canvas.geometries
        )

    model_store.edit(model_store.training_set.with_class(name))
    teach.class_list.selection.set_current_class(name)
    wait_until(lambda: window.state.selected_object)
    milliseconds = time_action(teach.record_button.click, has_new_label)
    model_store.undo()  # or the next class would get the same object
    return milliseconds


def run_benchmark(bench: Bench) -> None:
    for count in (500, 10_000) if bench.includes_large_inputs else (500,):
        model = Model.train(bench.augment_samples(count))
        path = bench.temporary_directory / "trained.shapescope"
        model.save(path)
        with open_window(Model.load(path), write_clip(bench.temporary_directory / "six.mp4")) as window:
            print_row("samples", str(count))
            time_edits(bench, window, model)


def time_edits(bench: Bench, window: MainWindow, model: Model) -> None:
    model_store = window.model_store
    class_list = window.teach.class_list
    wait_until(lambda: window.state.selected_object)
    bench.report("opening", [time_action(lambda: window.switch_workspace(window.teach))])
    bench.report("a new sample to its live label", [time_recording(window, f"new {n}") for n in range(10)])
    for card in class_list.cards.values():
        card.expand_action.trigger()
    bar = class_list.verticalScrollBar()

    def scroll_page() -> None:
        bar.setValue((bar.value() + 600) % bar.maximum())

    def delete_sample() -> None:
        model_store.edit(model_store.training_set.without_samples(model_store.training_set.samples[:1]))

    bench.report("scrolling a page", [time_action(scroll_page) for _ in range(100)])
    bench.report("deleting a sample", [time_action(delete_sample) for _ in range(20)])
    bench.report("saving", [time_action(window.model_actions.save_action.trigger)])
    for index, when in enumerate(("the first time", "later")):
        training_set = model_store.training_set.with_samples([replace(model.samples[index], label="another")])
        seconds = time_action(partial(model_store.edit, training_set), lambda: model_store.is_fitted) / 1000
        print_row(f"fast, the accuracy and best follow, {when}", f"{seconds:8.1f} s")
    window.model_actions.save_action.trigger()
