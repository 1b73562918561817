"""The network: a MobileNetV3-small encoder with a light decoder, and its export to ONNX.

The input is (batch, 4, height, width), with sides that are multiples of 32. Its channels are red, green
and blue from -2 to 2, and a click map. The output has the same size, and a logit for each of `CHANNELS`.
"""

from itertools import pairwise
from pathlib import Path

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

ENCODER = "mobilenetv3_small_100.lamb_in1k"
CHANNELS = ("object", "skin", "forearm", "holding", "person", "contact", "selected")
PRIOR_LOGITS = (-2.0, -3.0, 0.0, 0.0, -2.5, -5.0, -2.0)
DECODER_WIDTHS = (128, 80, 48, 32, 16)  # at the strides 32, 16, 8, 4 and 2
ENCODER_WIDTHS = (96, 48, 24, 16, 16)
SKIP_INDICES = (5, 4, 2, 1, 0)  # among the stem and the encoder's stages, the last at each stride


def _make_convolution(input_width: int, output_width: int, kernel_size: int, groups: int = 1) -> nn.Module:
    convolution = nn.Conv2d(
        input_width, output_width, kernel_size, 1, kernel_size // 2, groups=groups, bias=False
    )
    return nn.Sequential(convolution, nn.BatchNorm2d(output_width), nn.ReLU(inplace=True))


def _make_separable(input_width: int, output_width: int, kernel_size: int) -> nn.Module:
    depthwise = _make_convolution(input_width, input_width, kernel_size, groups=input_width)
    return nn.Sequential(depthwise, _make_convolution(input_width, output_width, 1))


class SegmentationNetwork(nn.Module):
    """The encoder-decoder, with a logit for each of `CHANNELS` at each pixel."""

    def __init__(self, *, is_pretrained: bool = False) -> None:
        """With `is_pretrained`, the encoder's ImageNet weights are downloaded from Hugging Face."""
        super().__init__()
        encoder = timm.create_model(ENCODER, pretrained=is_pretrained)
        stem = nn.Conv2d(4, ENCODER_WIDTHS[-1], 3, 2, 1, bias=False)
        with torch.no_grad():
            stem.weight[:, :3] = encoder.conv_stem.weight
        self.stem = nn.Sequential(stem, encoder.bn1)
        self.stages = encoder.blocks[:-1]
        self.laterals = nn.ModuleList(
            _make_convolution(*widths, 1) for widths in zip(ENCODER_WIDTHS, DECODER_WIDTHS, strict=True)
        )
        self.context = nn.Conv2d(DECODER_WIDTHS[0], DECODER_WIDTHS[0], 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                _make_separable(width, width, 5 if width > 32 else 3), _make_separable(width, next_width, 3)
            )
            for width, next_width in pairwise(DECODER_WIDTHS)
        )
        self.detail = _make_convolution(DECODER_WIDTHS[-1], DECODER_WIDTHS[-1], 3)
        self.head = nn.Conv2d(DECODER_WIDTHS[-1], 4 * len(CHANNELS), 1)
        with torch.no_grad():  # the four sub-pixels of a channel start alike
            self.head.bias.copy_(torch.tensor(PRIOR_LOGITS).repeat_interleave(4))
            self.head.weight.copy_(
                0.2 * torch.randn(len(CHANNELS), DECODER_WIDTHS[-1], 1, 1).repeat_interleave(4, 0)
            )

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.pixel_shuffle(self.compute_subpixel_logits(inputs), 2)

    def compute_subpixel_logits(self, inputs: Tensor) -> Tensor:
        """At half size, with the four pixels of each 2 × 2 block as consecutive channels."""
        outputs = [self.stem(inputs)]
        for stage in self.stages:
            outputs.append(stage(outputs[-1]))
        features, *skips = (
            lateral(outputs[index]) for lateral, index in zip(self.laterals, SKIP_INDICES, strict=True)
        )
        # A product, since OpenCV 5.1 cannot broadcast a sum that follows a convolution.
        features = features * self.context(features.mean((2, 3), keepdim=True)).sigmoid()
        for block, skip in zip(self.blocks, skips, strict=True):
            features = block(features)
            with torch.autocast(inputs.device.type, enabled=False):
                features = functional.interpolate(features, scale_factor=2, mode="bilinear") + skip
        return self.head(self.detail(features))


def export_onnx(network: nn.Module, path: Path) -> None:
    axes = {2: "height", 3: "width"}
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 4, 192, 256),),
        path,
        input_names=["inputs"],
        output_names=["logits"],
        dynamic_axes={"inputs": axes, "logits": axes},
        opset_version=17,
        dynamo=False,
    )
