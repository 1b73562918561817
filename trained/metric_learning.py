"""A linear metric that is trained by gradient descent, for models with too many classes for LDA."""

import numpy as np
import torch
from torch.nn import functional

from shapescope.core.classifiers.lda import MAX_COMPONENT_COUNT, LdaProjection
from shapescope.core.utils.array_types import Array

WHITENED_SIZE = 1024  # principal components
WHITENING_SHRINKAGE = 0.02  # of the mean eigenvalue
MAX_COVARIANCE_SAMPLE_COUNT = 20_000
HOLE_SCALE = 250.0  # which makes a concentric hole about a dozen times as large as a whitened input
LOGIT_SCALE = 16.0  # on cosine similarities
NOISE_SIGMA = 0.45  # on whitened inputs, as a regulariser
BATCH_SIZE = 512
STEP_COUNT = 2000
LEARNING_RATE = 2.5e-3
WEIGHT_DECAY = 0.05
# How often each copy of a `FeatureTable` is drawn: the sample itself, and then occluded and whole ones.
COPY_WEIGHTS = (3.0, 1.0, 2.0, 1.0, 2.0)


def fit_proxy_projection(
    vectors: Array, labels: Array, background_start: int, hole_entries: slice
) -> LdaProjection:
    """Minimise the cross-entropy of cosine similarities to a learned proxy for each class.

    Parameters
    ----------
    vectors : ndarray of shape (sample_count, copy_count, size), float32
    labels : ndarray of shape (sample_count,), int
    background_start : int
        The labels from this one on are background classes, between which a confusion costs nothing.
    hole_entries : slice
        The entries that describe holes. Principal components would dilute them, so they are also inputs.
    """
    generator = torch.Generator().manual_seed(0)  # the global one would be shared between threads
    centre, whitening = _fit_whitening(vectors[:: len(vectors) // MAX_COVARIANCE_SAMPLE_COUNT + 1, 2])
    whitening = np.hstack((whitening, HOLE_SCALE * np.eye(len(centre), dtype=np.float32)[:, hole_entries]))
    input_size = whitening.shape[1]
    whitened = vectors.reshape(-1, len(centre)) @ whitening
    inputs = torch.from_numpy(whitened.reshape(*vectors.shape[:2], -1)).sub_(
        torch.from_numpy(centre @ whitening)
    )
    targets = torch.from_numpy(labels.clip(max=background_start))
    weights = (0.02 * torch.randn(input_size, MAX_COMPONENT_COUNT, generator=generator)).requires_grad_()
    proxies = (0.1 * torch.randn(labels.max() + 1, MAX_COMPONENT_COUNT, generator=generator)).requires_grad_()
    optimiser = torch.optim.AdamW([weights, proxies], LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, STEP_COUNT, pct_start=0.1)
    for _ in range(STEP_COUNT):
        rows = torch.randint(len(labels), (BATCH_SIZE,), generator=generator)
        copies = torch.multinomial(
            torch.tensor(COPY_WEIGHTS), BATCH_SIZE, replacement=True, generator=generator
        )
        noise = NOISE_SIGMA * torch.randn(BATCH_SIZE, input_size, generator=generator)
        embeddings = functional.normalize((inputs[rows, copies] + noise) @ weights)
        logits = LOGIT_SCALE * embeddings @ functional.normalize(proxies).T
        background_logits = logits[:, background_start:].logsumexp(1, keepdim=True)
        loss = functional.cross_entropy(
            torch.hstack((logits[:, :background_start], background_logits)), targets[rows]
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return LdaProjection(centre, whitening @ weights.detach().numpy())


def _fit_whitening(vectors: Array) -> tuple[Array, Array]:
    """Return the (size,) mean and the (size, WHITENED_SIZE) whitening matrix of (n, size) `vectors`."""
    centre = vectors.mean(axis=0)
    offsets = vectors - centre
    eigenvalues, eigenvectors = np.linalg.eigh(offsets.T @ offsets / len(offsets))
    scales = np.sqrt(eigenvalues[-WHITENED_SIZE:] + WHITENING_SHRINKAGE * eigenvalues.mean())
    return centre, eigenvectors[:, -WHITENED_SIZE:] / scales
