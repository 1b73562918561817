import base64
import io
import json

import numpy as np
import pytest
from PIL import Image
from support.annotation_files import (
    BOXES,
    HEIGHT,
    POLYGONS,
    WIDTH,
    make_coco,
    write_image,
    write_json,
    write_text,
)
from support.synthetic_images import render_photograph

from shapescope.core import Settings, ShapescopeError, read_dataset
from shapescope.core.data.annotated_shapes import read_annotated_shapes
from shapescope.core.data.dataset_layout import list_annotations, list_dataset

YOLO_LINES = "".join(
    f"{index} {' '.join(map(str, (polygon / (WIDTH, HEIGHT)).ravel()))}\r\n"
    for index, polygon in enumerate(POLYGONS.values())
)


def read_shapes(path):
    return list(read_annotated_shapes(list_annotations(path).entries, Settings(), []))


def describe_omissions(dataset):
    return " ".join(f"{omission.description} {' '.join(omission.names)}" for omission in dataset.omissions)


def make_label_image():
    labels = np.zeros((HEIGHT, WIDTH), np.uint8)
    labels[10:40, 10:30] = 1
    labels[10:30, 30:70] = 2
    return labels


def test_coco_without_images_gives_named_samples_grouped_by_image(tmp_path):
    path = write_text(tmp_path / "a.json", "\ufeff" + json.dumps(make_coco()))
    dataset = read_dataset(path)
    assert [(sample.label, sample.group) for sample in dataset.samples] == [
        ("wedge", "0.jpg"), ("bar", "0.jpg"), ("wedge", "1.jpg"), ("bar", "1.jpg"),
    ]  # fmt: skip
    assert dataset.entry_names == [f"{path}#{number}" for number in (1, 2, 11, 12)]
    assert [found.shape.box for found in read_shapes(path)[:2]] == list(BOXES.values())


@pytest.mark.parametrize(
    "fields",
    [
        {"segmentation": [[1, 2, 3, 4]]},
        {"segmentation": [[1, 2, 3, 4, 5, 6, 7]]},
        {"segmentation": [[1, 2, 30, 4, 5, float("nan")]]},
        {"segmentation": [[1, 2, 30, 4, 5, "x"]]},
        {"segmentation": [[0, 0, 9e6, 0, 0, 9e6]]},
        {"segmentation": [[500, 500, 600, 500, 500, 600]]},
        {"segmentation": {"size": [HEIGHT, WIDTH], "counts": [5, 5]}},
        {"segmentation": {"size": [2, 5], "counts": [5, 5]}},
        {"segmentation": [[0.1, 0.1, 0.9, 0.1, 0.9, 0.9]]},
        {"segmentation": None},
        {"category_id": 9},
        {"image_id": [9]},
    ],
)
def test_coco_names_invalid_annotation_and_reads_the_rest(tmp_path, fields):
    content = make_coco()
    content["annotations"][2] |= fields
    dataset = read_dataset(write_json(tmp_path / "a.json", content))
    assert len(dataset.samples) == 3
    (problem,) = dataset.problems
    assert "a.json#11 " in problem


def test_coco_reports_crowds_boxes_and_detached_parts(tmp_path):
    content = make_coco()
    content["annotations"][0]["iscrowd"] = 1
    content["annotations"][1] |= {"segmentation": [], "bbox": [1, 1, 5, 5]}
    content["annotations"][3]["segmentation"].insert(0, [5, 5, 15, 5, 15, 15, 5, 15])
    dataset = read_dataset(write_json(tmp_path / "a.json", content))
    assert [omission.names[0][-3:] for omission in dataset.omissions] == ["n#1", "n#2", "#12"]
    assert dataset.samples[1].decode_shape().area > 400
    assert not dataset.problems


@pytest.mark.parametrize(
    ("annotation_name", "image_name"),
    [
        ("annotations/instances_{}.json", "images/{}/0.jpg"),
        ("annotations/instances_{}.json", "{}/0.jpg"),
        ("{}/_annotations.coco.json", "{}/0.jpg"),
        ("annotations/{}.json", "{}2017/0.jpg"),
        ("{}/objects.json", "{}/Photos/0.jpg"),
        ("{}/objects.json", "{}/images/wedge/0.jpg"),
    ],
)
def test_coco_directory_has_splits_and_finds_images(tmp_path, annotation_name, image_name):
    content = make_coco(1)
    content["images"][0]["file_name"] = "C:\\Users\\a\\0.jpg"
    for name in ("train", "valid"):
        write_json(tmp_path / annotation_name.format(name), content)
        write_image(tmp_path / image_name.format(name))
    entries = list_dataset(tmp_path).entries
    assert [(entry.split, entry.source_paths[1]) for entry in entries[::2]] == [
        ("train", tmp_path / image_name.format("train")),
        ("val", tmp_path / image_name.format("valid")),
    ]


@pytest.mark.parametrize(
    ("flagged_count", "fields"), [(1, {"attributes": {"occluded": False}}), (4, {})], ids=["cvat", "all"]
)
def test_coco_reads_single_objects_with_a_crowd_flag(tmp_path, flagged_count, fields):
    content = make_coco()
    for annotation in content["annotations"][:flagged_count]:
        annotation |= {"iscrowd": 1, **fields}
    assert len(read_dataset(write_json(tmp_path / "a.json", content)).samples) == 4


def test_coco_reads_float_ids_point_lists_and_padded_names(tmp_path):
    content = make_coco()
    expected_samples = read_dataset(write_json(tmp_path / "a.json", content)).samples
    content["categories"][0]["name"] += " "
    for annotation in content["annotations"]:
        points = np.reshape(annotation["segmentation"], (-1, 2)).tolist()
        annotation |= {"id": 1.0, "category_id": float(annotation["category_id"]), "segmentation": points}
    dataset = read_dataset(write_json(tmp_path / "a.json", content))
    assert dataset.samples == expected_samples
    assert [name.partition("#")[2] for name in dataset.entry_names] == ["1", "1~2", "1~3", "1~4"]


@pytest.mark.parametrize(("key", "name_key"), [("images", "file_name"), ("categories", "name")])
def test_coco_names_annotations_with_an_ambiguous_id(tmp_path, key, name_key):
    content = make_coco()
    content[key] += [content[key][0] | {name_key: "other"}, content[key][1]]
    dataset = read_dataset(write_json(tmp_path / "a.json", content))
    assert len(dataset.samples) == 2
    assert [f"several {key}" in problem for problem in dataset.problems] == [True, True]


def test_appearance_names_missing_photographs(tmp_path):
    write_image(tmp_path / "0.jpg")
    path = write_json(tmp_path / "a.json", make_coco())
    assert [omission.names for omission in read_dataset(path, Settings(appearance=True)).omissions] == [
        ["1.jpg"]
    ]
    assert not read_dataset(path).omissions


@pytest.mark.parametrize("is_embedded", [False, True])
def test_labelme_ignores_a_stale_image_path(tmp_path, is_embedded):
    write_image(tmp_path / "old.png", np.full((HEIGHT, WIDTH), 50, np.uint8))
    image_path = write_image(tmp_path / "new.png", np.full((HEIGHT, WIDTH), 150, np.uint8))
    content = {"shapes": [{"label": "bar", "points": POLYGONS["bar"].tolist()}], "imagePath": "old.png"}
    if is_embedded:
        content["imageData"] = base64.b64encode(image_path.read_bytes()).decode()
        image_path.unlink()
    (found,) = read_shapes(write_json(tmp_path / "new.json", content))
    assert (found.image == 150).all()


@pytest.mark.parametrize(
    ("labels", "expected_labels"), [(("bar", "wedge "), ["bar", "wedge"]), (("x", "x"), ["a", "b"])]
)
def test_labelme_files_in_subdirectories_give_classes_and_keep_groups(tmp_path, labels, expected_labels):
    for name, label in zip("ab", labels, strict=True):
        write_image(tmp_path / name / "person" / "0.jpg")
        content = {"shapes": [{"label": label, "points": POLYGONS["bar"].tolist()}], "imagePath": "0.jpg"}
        write_json(tmp_path / name / "person" / "0.json", content)
    entries = list_dataset(tmp_path).entries
    assert [(entry.label, entry.group) for entry in entries] == [(name, "person") for name in expected_labels]


def test_labelme_reads_each_shape_type(tmp_path):
    ring = np.ones((20, 30), np.uint8)
    ring[5:15, 5:25] = 0
    buffer = io.BytesIO()
    Image.fromarray(ring).save(buffer, "PNG")
    mask_fields = {"shape_type": "mask", "mask": base64.b64encode(buffer.getvalue()).decode()}
    shapes = [
        {"label": "wedge", "points": POLYGONS["wedge"].tolist(), "shape_type": "polygon", "group_id": None},
        {"label": "disc", "points": [[60, 40], [66, 48]], "shape_type": "circle"},
        {"label": "tee", "points": [[40, 10], [10, 0]], "shape_type": "rectangle", "group_id": 0},
        {"label": "tee", "points": [[20, 10], [30, 40]], "shape_type": "rectangle", "group_id": 0},
        {"label": "ring", "points": [[80, 50], [109, 69]], **mask_fields},
        {"label": "axis", "points": [[0, 0], [9, 9]], "shape_type": "line"},
        {"label": "broken", "points": [[0, 0]], "shape_type": "circle"},
    ]
    image_data = base64.b64encode(write_image(tmp_path / "a.png").read_bytes()).decode()
    content = {"shapes": shapes, "imagePath": "..\\b.png", "imageData": image_data}
    directory = write_json(tmp_path / "data" / "a.json", content).parent
    found = read_shapes(directory)
    assert {item.entry.label: item.shape.box for item in found} == {
        "wedge": BOXES["wedge"], "disc": (50, 30, 20, 20), "tee": (10, 0, 30, 40), "ring": (80, 50, 30, 20),
    }  # fmt: skip
    assert len(found[3].shape.holes) == 1
    assert found[0].image.shape == (HEIGHT, WIDTH, 3)
    dataset = read_dataset(directory)
    assert "a.json#6" in describe_omissions(dataset)
    assert "a.json#7" in dataset.problems[0]


@pytest.mark.parametrize(
    ("config_name", "config", "file_name"),
    [
        (
            "data.yaml",
            "path: ../x\ntrain: images/a\nval: images/b\nnames:\n  0: wedge\n  1: no",
            "{0}/{2}/{1}",
        ),
        ("data.yaml", "train: ../train/images\nval: ../valid/images\nnames: [wedge, no]", "{1}/{0}/{1}"),
        ("data.yaml", "train: a.txt\nval: b.txt\nnames: [wedge, no]", "{0}/{1}"),
        ("classes.txt", "\nwedge\n\nno\n", "{0}/{1}/{1}"),
        ("classes.txt", "\ufeffwedge\r\nno\r\n", "{0}/{1}/{1}"),
    ],
)
def test_yolo_reads_splits_and_scales_by_upright_image(tmp_path, config_name, config, file_name):
    config_path = write_text(tmp_path / config_name, config)
    for names in (("train", "a"), ("valid", "b")):
        write_image(tmp_path / f"{file_name.format('images', *names)}.jpg", orientation=6)
        write_text(tmp_path / f"{file_name.format('labels', *names)}.txt", YOLO_LINES)
        write_text(tmp_path / f"{names[1]}.txt", f"data\\images\\{names[0]}.jpg\n")
    for path in (tmp_path, config_path):
        assert [(found.entry.split, found.entry.label, found.shape.box) for found in read_shapes(path)] == [
            (split, label, box)
            for split in ("train", "val")
            for label, box in zip(("wedge", "no"), BOXES.values(), strict=True)
        ]


def test_yolo_split_takes_the_class_names_of_its_parent(tmp_path):
    write_text(tmp_path / "data.yaml", "train: train/images\nval: valid/images\nnames: [wedge, bar]")
    for name in ("train", "valid"):
        write_image(tmp_path / name / "images" / "0.jpg")
        write_text(tmp_path / name / "labels" / "0.txt", YOLO_LINES)
    entries = list_dataset(tmp_path / "valid").entries
    assert [(entry.label, entry.path.parts[-3]) for entry in entries] == [
        ("wedge", "valid"),
        ("bar", "valid"),
    ]


@pytest.mark.parametrize(
    ("image_stem", "mask_stem"),
    [("1", "mask_1"), ("img_1", "mask_1"), ("image1", "gt1"), ("1_rgb", "1_seg"), ("map_1", "map_1_mask")],
)
def test_mask_pairs_with_a_photograph_whose_stem_has_another_word(tmp_path, image_stem, mask_stem):
    image_path = write_image(tmp_path / "images" / "nut" / f"{image_stem}.jpg")
    write_image(tmp_path / "masks" / "nut" / f"{mask_stem}.png", make_label_image() > 0)
    assert [(entry.label, entry.path) for entry in list_dataset(tmp_path).entries] == [("nut", image_path)]


def test_unpaired_masks_are_not_read_as_a_class(tmp_path):
    write_image(tmp_path / "images" / "nut" / "a.jpg")
    write_image(tmp_path / "masks" / "nut" / "b.png", make_label_image() > 0)
    with pytest.raises(ShapescopeError, match="have no photograph"):
        list_dataset(tmp_path)


def test_yolo_names_boxes_and_invalid_lines(tmp_path):
    write_image(tmp_path / "images" / "a.jpg")
    write_text(tmp_path / "classes.txt", "wedge\nbar\n")
    label_path = write_text(tmp_path / "labels" / "a.txt", "0 .5 .5 .2 .2\n")
    with pytest.raises(ShapescopeError, match="only bounding boxes"):
        read_dataset(tmp_path)
    write_text(label_path, f"0 .5 .5 .2 .2\n7 0 0 1 0 1 1\n0 0 0 50 0 50 50\n{YOLO_LINES}")
    dataset = read_dataset(tmp_path)
    assert len(dataset.samples) == 2
    assert "a.txt#1" in describe_omissions(dataset)
    assert [problem.split()[0] for problem in dataset.problems] == [f"{label_path}#2", f"{label_path}#3"]


@pytest.mark.parametrize("file_name", ["{}/nut/a", "train/{}/nut/a", "nut/{}/a"])
def test_label_image_gives_each_id_the_class_of_its_photograph(tmp_path, file_name):
    write_image(tmp_path / f"{file_name.format('photos')}.jpg")
    write_image(tmp_path / f"{file_name.format('photos')}2.jpg")
    write_image(tmp_path / f"{file_name.format('masks')}_mask.png", make_label_image())
    dataset = read_dataset(tmp_path)
    assert [(sample.label, sample.decode_shape().area) for sample in dataset.samples] == [
        ("nut", 600),
        ("nut", 800),
    ]
    assert dataset.entry_names[1].endswith("a.jpg#2")
    assert "1 photograph without a mask" in describe_omissions(dataset)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_mask_of_unrotated_pixels_follows_exif_orientation(tmp_path, orientation):
    mask = make_label_image().T > 0
    write_image(tmp_path / "images" / "a.jpg", render_photograph(mask), orientation)
    write_image(tmp_path / "masks" / "a.png", mask)
    (found,) = read_shapes(tmp_path)
    assert found.entry.label == ""
    assert (found.image[found.shape.box_slices][found.shape.mask()][:, 0] < 130).all()


@pytest.mark.parametrize(
    ("table_name", "table", "image_name", "mask_name"),
    [
        (
            "labelmap.txt",
            "# x\nbackground:0,0,0::\nnut:128,0,0::\nbolt:0,128,0::",
            "JPEGImages/a",
            "SegmentationClass/a",
        ),
        ("class_names.txt", "_background_\nnut\nbolt", "JPEGImages/a", "SegmentationClass/a"),
        (
            "train/_classes.csv",
            "Pixel Value, Class\n0, background\n1, nut\n2, bolt",
            "train/a",
            "train/a_mask",
        ),
    ],
)
def test_class_table_names_pixel_values(tmp_path, table_name, table, image_name, mask_name):
    write_text(tmp_path / table_name, table)
    write_image(tmp_path / f"{image_name}.jpg")
    mask = Image.fromarray(make_label_image())
    if not table_name.endswith(".csv"):
        mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    mask.save(write_text(tmp_path / f"{mask_name}.png", ""))
    samples = read_dataset(tmp_path).samples
    assert [(sample.label, sample.decode_shape().area) for sample in samples] == [("nut", 600), ("bolt", 800)]


@pytest.mark.parametrize(
    "class_names", [("nut", "bolt"), ("images", "masks"), ("images", "masks", "nut"), ("mask", "no_mask")]
)
def test_class_directories_keep_their_meaning(tmp_path, class_names):
    for name in class_names:
        write_image(tmp_path / name / "0.png", make_label_image() > 0)
    write_text(tmp_path / "class_names.txt", "\n".join(class_names))
    if "nut" in class_names:
        write_json(tmp_path / "nut" / "0.json", {"shapes": [{"label": "x", "points": [[0, 0]] * 3}]})
        write_json(tmp_path / "annotations.json", make_coco())
    assert list_annotations(tmp_path) is None
    assert {entry.label for entry in list_dataset(tmp_path).entries} == set(class_names)


def test_photograph_of_another_aspect_ratio_is_named_and_keeps_its_shapes(tmp_path):
    write_image(tmp_path / "0.jpg", np.zeros((HEIGHT // 2, WIDTH // 2), np.uint8))
    write_image(tmp_path / "1.jpg", np.zeros((HEIGHT, HEIGHT), np.uint8))
    path = write_json(tmp_path / "a.json", make_coco())
    dataset = read_dataset(path)
    assert len(dataset.samples) == 4
    assert [omission.names for omission in dataset.omissions] == [[str(tmp_path / "1.jpg")]]
    assert read_shapes(path)[0].image.shape == (HEIGHT, WIDTH)


@pytest.mark.parametrize("name", ["annotations/instances_default.json", "result.json"])
def test_damaged_export_is_not_read_as_a_class(tmp_path, name):
    write_image(tmp_path / "images" / "a.jpg")
    write_text(tmp_path / name, '{"images": [')
    with pytest.raises(ShapescopeError, match=r"\.json cannot be read"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(("text", "message"), [("{", "cannot be read"), ("[]", "neither a COCO file")])
def test_invalid_json_file_raises(tmp_path, text, message):
    with pytest.raises(ShapescopeError, match=message):
        read_dataset(write_text(tmp_path / "a.json", text))
