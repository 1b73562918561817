"""Writers of small annotated data sets."""

import json

import numpy as np
from PIL import ExifTags, Image

from support.synthetic_images import render_photograph

WIDTH, HEIGHT = 120, 80
POLYGONS = {
    "wedge": np.array([[10, 10], [50, 10], [10, 60]]),
    "bar": np.array([[70, 20], [110, 20], [110, 30], [70, 30]]),
}
BOXES = {"wedge": (10, 10, 40, 49), "bar": (70, 20, 40, 10)}  # of the pixels that pycocotools fills


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def write_image(path, pixels=None, orientation=1):
    """Write `pixels`, or else a photograph that is `WIDTH` × `HEIGHT` after its EXIF `orientation`."""
    if pixels is None:
        pixels = render_photograph(np.zeros((WIDTH, HEIGHT) if orientation > 4 else (HEIGHT, WIDTH), bool))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, exif=exif)
    return path


def make_coco(image_count=2, first_index=0):
    """Return a COCO data set with both `POLYGONS` in each image, a little larger from image to image."""
    images = []
    annotations = []
    for index in range(first_index, first_index + image_count):
        images.append({"id": index, "file_name": f"{index}.jpg", "width": WIDTH, "height": HEIGHT})
        for category_id, polygon in enumerate(POLYGONS.values(), 1):
            points = polygon[0] + (polygon - polygon[0]) * (1 + 0.03 * index, 1 + 0.05 * index)
            ids = {"id": 10 * index + category_id, "image_id": index, "category_id": category_id}
            annotations.append(ids | {"segmentation": [points.ravel().tolist()], "iscrowd": 0})
    categories = [{"id": number, "name": name} for number, name in enumerate(POLYGONS, 1)]
    return {"images": images, "annotations": annotations, "categories": categories}


def write_json(path, content):
    return write_text(path, json.dumps(content))
