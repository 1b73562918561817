import pytest

from shapescope.core import ShapescopeError
from shapescope.core.data.dataset_layout import list_classes_or_dataset, list_dataset

COMPOSED_NAME = "\u00e9toile"
DECOMPOSED_NAME = "e\u0301toile"


def create_files(directory, names):
    for name in names.split():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()
    return directory


def describe_entries(listing):
    return " ".join(sorted(f"{entry.split}:{entry.label}" for entry in listing.entries))


def collect_omitted_names(listing):
    return [name for omission in listing.omissions for name in omission.names]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("train/a/1.png train/b/1.png test/a/1.png", "test:a train:a train:b"),
        ("Training/a/1.png Validation/a/1.png Testing/a/1.png", "test:a train:a val:a"),
        ("training_set/a/1.png valid/a/1.png valid/b/1.png", "train:a val:a val:b"),
        ("train/a/1.png train/b/1.png", "train:a train:b"),
        ("train/a/1.png test/1.png test/2.png", "train:a"),
        ("train/a/1.png test/unknown/1.png val/a/1.png", "train:a val:a"),
        ("seg_train/seg_train/a/1.png seg_test/seg_test/a/1.png seg_pred/seg_pred/1.png", "test:a train:a"),
        ("archive/train/a/1.png archive/test/a/1.png", "test:a train:a"),
        ("train/a.0.png train/a.1.png train/b.0.png test/b.7.png", "test:b train:a train:a train:b"),
        ("a/train/1.png a/test/1.png b/train/1.png", "test:a train:a train:b"),
        ("train/1.png car/1.png", "train:car train:train"),
        ("train/steam/1.png car/red/1.png", "train:car train:train"),
        ("train/1.png test/1.png car/1.png", "train:car train:test train:train"),
        ("train/x/1.png test/x/1.png a/x/1.png b/x/1.png", "train:a train:b train:test train:train"),
    ],
)
def test_list_dataset_derives_split_and_class(tmp_path, names, expected):
    assert describe_entries(list_dataset(create_files(tmp_path, names))) == expected


@pytest.mark.parametrize("names", ["train/1.png test/1.png", "val/a/1.png test/a/1.png"])
def test_list_dataset_rejects_splits_without_training_classes(tmp_path, names):
    with pytest.raises(ShapescopeError, match="no training split with classes"):
        list_dataset(create_files(tmp_path, names))


def test_split_directories_may_be_given_separately(tmp_path):
    create_files(tmp_path, "train/a/1.png test/a/1.png")
    listing = list_classes_or_dataset([tmp_path / "test", tmp_path / "train"])
    assert describe_entries(listing) == "test:a train:a"


def test_list_dataset_names_everything_that_is_left_out(tmp_path):
    create_files(tmp_path, "train/a/1.png train/a/1.xml train/b/notes.txt test/1.png logo.png")
    omitted_names = collect_omitted_names(list_dataset(tmp_path))
    assert omitted_names == ["logo.png", "test/1.png", "train/b", "train/a/1.xml", "train/b/notes.txt"]


def test_links_take_their_own_names(tmp_path):
    create_files(tmp_path, "store/x/1.png data/b/1.png")
    directory = tmp_path / "data"
    (directory / "a").symlink_to(tmp_path / "store/x")
    (directory / "b/group").symlink_to(tmp_path / "store/x")
    (directory / "b/cycle").symlink_to(directory)
    (directory / "c").symlink_to(tmp_path / "missing")
    listing = list_dataset(directory)
    assert [entry[1:3] for entry in listing.entries] == [("a", "a/1.png"), ("b", "b/1.png"), ("b", "group")]
    assert collect_omitted_names(listing) == ["b/cycle"]
    assert ["broken link" in problem for problem in listing.problems] == [True]
    assert describe_entries(list_classes_or_dataset([directory / "a"])) == "train:a"


def test_unicode_forms_give_one_class_and_one_group(tmp_path):
    names = f"train/{COMPOSED_NAME}/{COMPOSED_NAME}/1.png test/{DECOMPOSED_NAME}/{DECOMPOSED_NAME}/1.png"
    entries = list_dataset(create_files(tmp_path, names)).entries
    assert [entry[1:3] for entry in entries] == [(COMPOSED_NAME, COMPOSED_NAME)] * 2
