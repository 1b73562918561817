"""From generated scenes to the network's inputs and targets, and the loss between them."""

import torch
from torch import Tensor
from torch.nn import functional

from shapescope.trained.network.labels import SIZE

CLICK_FRACTION = 0.25  # of a batch
MISSED_CLICK_FRACTION = 0.12  # of the clicks, which land on blank background and select nothing
MAX_BLANK_CONTRAST = 0.015  # mean difference between nearby pixels, from 0 to 1
CLICK_RADIUS = 10.0  # pixels, over which the click map falls by a factor of e; as in core/segmentation
# For each of the network's channels.
ENTROPY_WEIGHTS = (4.0, 4.0, 6.0, 1.5, 0.6, 10.0, 1.0)
OVERLAP_WEIGHTS = (1.2, 0.8, 0.0, 0.0, 0.15, 0.5, 0.3)


def _augment_colours(images: Tensor) -> Tensor:
    def sample_normal(channel_count: int) -> Tensor:
        return torch.randn(len(images), channel_count, 1, 1, device=images.device)

    grey = images.mean(1, keepdim=True)
    images = torch.lerp(grey, images, (0.2 * sample_normal(1)).exp())
    images.mul_((0.05 * sample_normal(3) + 0.12 * sample_normal(1)).exp()).clamp_(0.002, 1)
    images.log_().mul_((0.18 * sample_normal(1)).exp()).exp_()
    noise = torch.randn_like(grey[:1]) + 0.4 * torch.randn_like(images[:1])
    return images.addcmul_(noise, 0.004 * sample_normal(1).clamp(-3, 2.2).exp()).clamp_(0, 1)


def _sample_subpixels(planes: Tensor) -> Tensor:
    """Halve the resolution, with another of the four pixels of a 2 × 2 block in each quarter of the batch."""
    return torch.cat(
        [part[..., index // 2 :: 2, index % 2 :: 2] for index, part in enumerate(planes.chunk(4))]
    )


def select_subpixel_logits(subpixel_logits: Tensor) -> Tensor:
    """From the network's (batch, 4 × channels, height, width) output, the pixels of `_sample_subpixels`."""
    return torch.cat([part[:, index::4] for index, part in enumerate(subpixel_logits.chunk(4))])


def _simulate_clicks(instances: Tensor, images: Tensor) -> tuple[Tensor, Tensor]:
    """Click in some scenes. Returns the click map, and the half-size target with -1 where ignored."""
    grey = images[:, 1:2, ::2, ::2]
    contrast = functional.avg_pool2d((grey - grey.roll((1, 1), (2, 3))).abs(), 8)
    is_blank = (functional.interpolate(contrast, scale_factor=8) < MAX_BLANK_CONTRAST) & (instances == 0)
    is_missed = torch.rand(len(images), 1, 1, 1, device=images.device) < MISSED_CLICK_FRACTION
    is_eligible = torch.where(is_missed, is_blank, instances > 0)
    scores, indices = (torch.rand_like(grey) * is_eligible).flatten(1).max(1)
    is_clicked = ((scores > 0) & (torch.rand_like(scores) < CLICK_FRACTION)).view(-1, 1, 1, 1)
    steps = torch.arange(SIZE, device=images.device, dtype=torch.float32) - 0.5
    rows = steps.view(1, 1, -1, 1) - 2 * (indices // (SIZE // 2)).view(-1, 1, 1, 1)
    columns = steps.view(1, 1, 1, -1) - 2 * (indices % (SIZE // 2)).view(-1, 1, 1, 1)
    click_map = 4 * is_clicked * ((rows**2 + columns**2).sqrt() / -CLICK_RADIUS).exp()
    chosen = instances.flatten(1).gather(1, indices[:, None]).view(-1, 1, 1, 1)
    return click_map, torch.where(is_clicked, ((instances == chosen) & ~is_missed).float(), -1)


def prepare_batch(scenes: Tensor, class_targets: Tensor) -> tuple[Tensor, Tensor]:
    """Augment scenes of `SCENE_SHAPE`. Returns inputs, and half-size targets with -1 where ignored.

    The loss is taken on a quarter of the pixels, since at full size it costs as much as the network.
    """
    scenes = scenes.permute(0, 3, 1, 2).contiguous()
    scenes[::2] = scenes[::2].flip(3)
    classes, instances, contacts = _sample_subpixels(scenes[:, 3:]).chunk(3, dim=1)
    targets = class_targets[classes[:, 0].long()].permute(0, 3, 1, 2)
    contacts = torch.where(targets[:, :1] < 0, -1, contacts.float())
    images = scenes[:, :3] / 255
    click_map, selected = _simulate_clicks(instances, images)
    inputs = torch.cat((_augment_colours(images).mul_(4).sub_(2), click_map), 1)
    return inputs.contiguous(memory_format=torch.channels_last), torch.cat((targets, contacts, selected), 1)


def compute_losses(logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """For each channel, cross-entropy with more weight near edges, and one minus the mean soft IoU."""
    is_valid = targets >= 0
    targets = targets.clamp(0).contiguous()
    logits = logits.float().contiguous()
    blurred = functional.interpolate(functional.avg_pool2d(targets, 4), scale_factor=4, mode="bilinear")
    weights = is_valid * (1 + 5 * (blurred - targets).abs())
    entropies = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    probabilities = logits.sigmoid() * is_valid
    intersections = (probabilities * targets).sum((2, 3))
    areas = targets.sum((2, 3))
    unions = probabilities.sum((2, 3)) + areas - intersections
    # In a scene without the channel's class, a false region of this many pixels costs half the maximum.
    smoothing = torch.where(areas > 0, 1, 150)
    is_labelled = is_valid.any(3).any(2)
    overlap_losses = (1 - (intersections + smoothing) / (unions + smoothing)) * is_labelled
    return (entropies * weights).mean((0, 2, 3)), overlap_losses.sum(0) / (is_labelled.sum(0) + 1)
