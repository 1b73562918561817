"""Train the segmentation network for a fixed time, on scenes that worker processes generate meanwhile.

The same command resumes an interrupted run from the state in its output directory.
"""

import argparse
import math
import multiprocessing
import os
import queue
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import cv2
import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from shapescope.trained.network import objective
from shapescope.trained.network.architecture import SegmentationNetwork, export_onnx
from shapescope.trained.network.assets import Assets
from shapescope.trained.network.labels import SCENE_SHAPE, TARGETS, Array
from shapescope.trained.network.scenes import SceneGenerator

CHUNK_SIZE = 16  # scenes that a worker hands over at once
CHECKPOINT_SECONDS = 45
ENCODER_RATE_FACTOR = 0.4  # the pretrained encoder learns more slowly
WARM_UP_FRACTION = 0.02
DECAY_FRACTION = 0.75  # of the run, over which the learning rate falls to 0


def _produce_scenes(assets: Assets, chunks: Array, free_indices: Any, full_indices: Any) -> None:
    os.nice(5)
    generator = SceneGenerator(np.random.default_rng(), assets)
    while True:
        index = free_indices.get()
        for scene in chunks[index]:
            scene[:] = generator.generate_scene()
        full_indices.put(index)


class SceneBuffer:
    """The latest `capacity` scenes, on the training device. Each is trained on several times."""

    def __init__(self, assets: Assets, capacity: int, device: str) -> None:
        context = multiprocessing.get_context("fork")
        worker_count = max((os.cpu_count() or 1) - 1, 1)
        shape = (16 * worker_count, CHUNK_SIZE, *SCENE_SHAPE)
        self._chunks = np.frombuffer(context.RawArray("B", math.prod(shape)), np.uint8).reshape(shape)
        self._free_indices = context.Queue()
        self._full_indices = context.Queue()
        arguments = (assets, self._chunks, self._free_indices, self._full_indices)
        for _ in range(worker_count):
            context.Process(target=_produce_scenes, args=arguments, daemon=True).start()
        for index in range(len(self._chunks)):
            self._free_indices.put(index)
        self.scenes = torch.zeros((capacity, *shape[2:]), dtype=torch.uint8, device=device)
        self.total_count = 0

    def collect_scenes(self, min_total: int, max_total: float) -> None:
        """Take finished scenes until there have been `max_total`, and wait until `min_total`."""
        while self.total_count < max_total:
            try:
                index = self._full_indices.get(block=self.total_count < min_total)
            except queue.Empty:
                return
            start = self.total_count % len(self.scenes)
            self.scenes[start : start + CHUNK_SIZE].copy_(torch.from_numpy(self._chunks[index]))
            self.total_count += CHUNK_SIZE
            self._free_indices.put(index)


def _capture_graph(run_step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """Replay a step as a CUDA graph, which leaves the processor free to generate scenes."""
    torch.cuda.synchronize()  # the warm-up stream must not overtake the default one
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            run_step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        losses = run_step()

    def replay_step() -> Tensor:
        graph.replay()
        return losses

    return replay_step


def _save_state(directory: Path, state: dict[str, Any]) -> None:
    torch.save(state, directory / "state.tmp")
    (directory / "state.tmp").replace(directory / "state.pt")
    weights = {name: tensor.cpu().contiguous() for name, tensor in state["network"].items()}
    save_file(weights, directory / "weights.safetensors")


def train_network(
    network: SegmentationNetwork, assets: Assets, directory: Path, seconds: float, rate: float
) -> None:
    has_gpu = torch.cuda.device_count() > 0
    device = "cuda" if has_gpu else "cpu"
    batch_size = 96 if has_gpu else 16
    buffer = SceneBuffer(assets, 112_000 if has_gpu else 12_000, device)
    torch.set_num_threads(1 if has_gpu else os.cpu_count() or 1)
    torch.backends.cudnn.benchmark = True
    network.to(device, memory_format=torch.channels_last).train()
    encoder = [*network.stem.parameters(), *network.stages.parameters()]
    decoder = [parameter for parameter in network.parameters() if parameter not in set(encoder)]
    groups = [{"params": parameters} for parameters in (encoder, decoder)]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.02, fused=has_gpu, capturable=has_gpu)
    elapsed_seconds = 0.0
    if (directory / "state.pt").exists():
        state = torch.load(directory / "state.pt", map_location=device, weights_only=True)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        elapsed_seconds = state["seconds"]
    for group in optimizer.param_groups:
        group["lr"] = torch.zeros((), device=device)
    indices = torch.zeros(batch_size, dtype=torch.long, device=device)
    class_targets = torch.tensor(TARGETS, device=device)
    loss_weights = torch.tensor((objective.ENTROPY_WEIGHTS, objective.OVERLAP_WEIGHTS), device=device)

    def run_step() -> Tensor:
        inputs, targets = objective.prepare_batch(buffer.scenes[indices], class_targets)
        with torch.autocast(device, torch.bfloat16, enabled=has_gpu, cache_enabled=False):
            logits = objective.select_subpixel_logits(network.compute_subpixel_logits(inputs))
        losses = torch.stack(objective.compute_losses(logits, targets))
        optimizer.zero_grad()
        (losses * loss_weights).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        optimizer.step()
        return losses.detach()

    buffer.collect_scenes(4 * batch_size, 4 * batch_size)
    indices.random_(buffer.total_count)
    take_step = _capture_graph(run_step) if has_gpu else run_step
    start_time = time.monotonic() - elapsed_seconds
    saved_seconds = elapsed_seconds
    step_count = 0
    while elapsed_seconds < seconds:
        # Without a GPU, generation is limited so that it leaves the processor to training.
        buffer.collect_scenes(0, math.inf if has_gpu else 1000 + step_count * batch_size / 4)
        progress = elapsed_seconds / seconds
        schedule = min(progress / WARM_UP_FRACTION, (1 - progress) / DECAY_FRACTION, 1)
        for group, factor in zip(optimizer.param_groups, (ENCODER_RATE_FACTOR, 1), strict=True):
            group["lr"].fill_(rate * factor * schedule)
        indices.random_(min(buffer.total_count, len(buffer.scenes)))
        losses = take_step().cpu()
        step_count += 1
        elapsed_seconds = time.monotonic() - start_time
        if elapsed_seconds >= min(saved_seconds + CHECKPOINT_SECONDS, seconds):
            saved_seconds = elapsed_seconds
            state = {
                "network": network.state_dict(),
                "optimizer": optimizer.state_dict(),
                "seconds": saved_seconds,
            }
            _save_state(directory, state)
            print(
                f"{saved_seconds:.0f} s, {step_count * batch_size} samples of {buffer.total_count} scenes, "
                f"{len(multiprocessing.active_children())} workers, "
                f"soft IoU {(1 - losses[1]).numpy().round(2)}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("seconds", type=float, help="0 only exports the weights")
    parser.add_argument("--assets", type=Path, nargs="+", default=[], metavar="ARCHIVE")
    parser.add_argument("--weights", type=Path, help="start from these, and not from ImageNet's")
    parser.add_argument("--learning-rate", type=float, default=2.5e-3)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)  # before any worker is forked
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    network = SegmentationNetwork(is_pretrained=arguments.weights is None)
    if arguments.weights:
        network.load_state_dict(load_file(arguments.weights))
    if arguments.seconds:
        assets = Assets(arguments.assets)
        train_network(network, assets, arguments.output_directory, arguments.seconds, arguments.learning_rate)
    export_onnx(
        network.to("cpu", memory_format=torch.contiguous_format),
        arguments.output_directory / "segmentation.onnx",
    )


if __name__ == "__main__":
    main()
