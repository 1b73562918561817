"""Label photographs of garments and of packages in a hand with SAM 2.1, as an archive for training.

The labels are a model's, and some are wrong: look at the overlays, add the stems of the wrong
ones to excluded_photos.txt, and run again.
"""

import argparse
import io
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from transformers import Sam2Config, Sam2Model

from shapescope.core.segmentation.network import VIDEO_PIXELS, Channel, compute_logits, resize_for_network
from shapescope.core.utils.array_types import Array, Mask, get_border_pixels
from shapescope.trained.network.assets import CODE_HAND, CODE_OBJECT

MODEL = "facebook/sam2.1-hiera-tiny"
SAM_SIDE = 512  # pixels; a quarter of the time that the model's own 1024 takes
MAX_STORED_SIDE = 300  # pixels, of the shorter side
# Prompts, in fractions of the photograph.
BOXES = {
    "clothing": ((0.03, 0.03, 0.97, 0.97), (0.12, 0.1, 0.88, 0.9)),
    "groceries": ((0.2, 0.1, 0.8, 0.9), (0.1, 0.05, 0.9, 0.95)),
}
POINTS = (((0.5, 0.35), (0.5, 0.5), (0.5, 0.62)), ((0.42, 0.45), (0.55, 0.35), (0.58, 0.55)))
MAX_ROUGHNESS = {"clothing": 0.02, "groceries": 0.045}  # the fraction of a mask that smoothing may change
MIN_HAND_FRACTION = 0.02  # of a photograph of groceries

type Candidate = tuple[float, Mask]  # SAM's estimate of the IoU, and the mask
type Prompter = Callable[..., list[Candidate]]


def load_sam() -> Any:
    config = Sam2Config.from_pretrained(MODEL)
    config.prompt_encoder_config.image_size = SAM_SIDE
    config.vision_config.backbone_feature_sizes = [[SAM_SIDE // stride] * 2 for stride in (4, 8, 16)]
    return Sam2Model.from_pretrained(MODEL, config=config).eval()


def _make_prompter(sam: Any, image: Array) -> Prompter:
    """Encode `image`. The result gives three candidates for each of some boxes or groups of points."""
    resized = cv2.resize(image, (SAM_SIDE, SAM_SIDE), interpolation=cv2.INTER_CUBIC) / 255
    normalised = (resized - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    embeddings = sam.get_image_embeddings(torch.tensor(normalised).permute(2, 0, 1)[None].float())

    def prompt_sam(**prompts: Any) -> list[Candidate]:
        tensors = {name: torch.tensor([values]).float() * SAM_SIDE for name, values in prompts.items()}
        output = sam(image_embeddings=embeddings, multimask_output=True, **tensors)
        return [
            (float(score), cv2.resize(logits.numpy(), image.shape[1::-1], interpolation=cv2.INTER_CUBIC) > 0)
            for score, logits in zip(
                output.iou_scores.flatten(), output.pred_masks.flatten(0, 2), strict=True
            )
        ]

    return prompt_sam


def _score_object(candidate: Candidate, kind: str) -> float:
    """Prefer a large central mask that keeps off the border, and for a package a convex one."""
    score, mask = candidate
    if not 0.08 < mask.mean() < 0.85:
        return -1
    height, width = mask.shape
    centre = mask[height // 3 : height // 2, 2 * width // 5 : 3 * width // 5]
    score += 0.3 * min(mask.mean(), 0.4) - 1.5 * get_border_pixels(mask).mean() + 0.5 * centre.mean()
    if kind == "groceries":
        hull = cv2.convexHull(np.argwhere(mask).astype(np.int32))
        score += 0.5 * min(mask.sum() / cv2.contourArea(hull), 0.92)
    return score


def _find_hand(prompt_sam: Prompter, image: Array, package: Mask) -> Mask:
    """Prompt at up to three peaks of the skin probability of the shipped network."""
    height, width = package.shape
    logits = compute_logits(resize_for_network(image, VIDEO_PIXELS))[Channel.SKIN]
    probabilities = cv2.resize(0.5 + 0.5 * np.tanh(logits / 2), (width, height)) * ~package
    remaining = cv2.GaussianBlur(probabilities, (0, 0), 5)
    hand = np.zeros_like(package)
    for _ in range(3):
        _, peak, _, (x, y) = cv2.minMaxLoc(remaining)
        if peak < 0.35:
            break
        cv2.circle(remaining, (x, y), 45, [0], -1)
        candidates = [
            (score + 0.4 * mask.mean() ** 0.5, mask)
            for score, mask in prompt_sam(input_points=[[(x / width, y / height)]])
            if score > 0.6 and (mask & package).sum() < 0.3 * mask.sum() and probabilities[mask].mean() > 0.25
        ]
        if candidates:
            hand |= max(candidates, key=lambda candidate: candidate[0])[1]
    return hand


def _smooth_mask(mask: Mask, min_relative_area: float) -> Mask:
    """Remove small components and holes."""
    components = ndimage.label(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 2) > 0.5)[0]
    areas = np.bincount(components.ravel())
    areas[0] = 0
    mask = ((areas > 0) & (areas >= min_relative_area * areas.max()))[components]
    gaps = ndimage.label(~mask)[0]
    return mask | ((np.bincount(gaps.ravel()) < 0.03 * mask.size)[gaps] & ndimage.binary_fill_holes(mask))


def label_photograph(sam: Any, image: Array, kind: str) -> Array | None:
    """Return the alpha codes of a photograph, or None if SAM's masks are doubtful."""
    prompt_sam = _make_prompter(sam, image)
    candidates = prompt_sam(input_boxes=BOXES[kind]) + prompt_sam(input_points=POINTS)
    rough = max(candidates, key=lambda candidate: _score_object(candidate, kind))[1]
    is_object = _smooth_mask(rough, 1 if kind == "groceries" else 0.3)
    if (rough ^ is_object).sum() >= MAX_ROUGHNESS[kind] * is_object.sum():
        return None
    codes = is_object * np.uint8(CODE_OBJECT)
    if kind == "groceries":
        is_hand = _smooth_mask(_find_hand(prompt_sam, image, rough), 0.01)
        if is_hand.mean() < MIN_HAND_FRACTION:
            return None
        codes[is_hand] = CODE_HAND
    return codes


def _encode_entry(image: Array, codes: Array) -> bytes:
    scale = min(MAX_STORED_SIDE / min(codes.shape), 1)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    codes = cv2.resize(codes, image.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    content = io.BytesIO()
    Image.fromarray(np.dstack((image, codes))).save(content, "WEBP", quality=82, exact=True)
    return content.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="holds clothing/ and groceries/")
    parser.add_argument("archive", type=Path)
    parser.add_argument("--overlays", type=Path, required=True, metavar="DIRECTORY")
    arguments = parser.parse_args()
    arguments.overlays.mkdir(parents=True, exist_ok=True)
    excluded_stems = Path(__file__).with_name("excluded_photos.txt").read_text().splitlines()
    sam = load_sam()
    with zipfile.ZipFile(arguments.archive, "w") as archive, torch.inference_mode():
        for path in sorted(path for kind in BOXES for path in (arguments.directory / kind).glob("*.jpg")):
            image = np.array(Image.open(path).convert("RGB"))
            codes = None if path.stem in excluded_stems else label_photograph(sam, image, path.parent.name)
            if codes is not None:
                archive.writestr(f"{path.parent.name}/{path.stem}.webp", _encode_entry(image, codes))
                tint = np.dstack((codes == CODE_HAND, codes == CODE_OBJECT, codes == CODE_HAND)) * np.uint8(
                    127
                )
                Image.fromarray(image // 2 + tint).save(arguments.overlays / path.name)


if __name__ == "__main__":
    main()
