from shapescope.core.io.directories import list_images, walk_directory


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def list_names(directory):
    return [path.relative_to(directory).as_posix() for path in list_images(directory)]


def test_list_images_skips_metadata_and_sorts_naturally(tmp_path):
    create_files(
        tmp_path, "10.png", "2.PNG", ".a.png", ".git/a.png", "__MACOSX/a.png", "@eaDir/a.jpg", "a.txt"
    )
    assert list_names(tmp_path) == ["2.PNG", "10.png"]


def test_list_images_follows_links_but_not_cycles(tmp_path):
    create_files(tmp_path, "store/a.png", "data/b.png")
    directory = tmp_path / "data"
    (directory / "linked").symlink_to("../store")
    (directory / "parent").symlink_to("..")
    (tmp_path / "store" / "back").symlink_to(directory)
    assert list_names(directory) == ["b.png", "linked/a.png"]
    assert walk_directory(directory).cyclic_links == [directory / "linked/back", directory / "parent"]


def test_list_images_includes_broken_links(tmp_path):
    (tmp_path / "a.png").symlink_to("missing.png")
    (tmp_path / "loop").symlink_to("loop")
    assert list_names(tmp_path) == ["a.png", "loop"]


def test_mutual_links_give_bounded_listing(tmp_path):
    names = list("abcdefghijkl")
    create_files(tmp_path, *(f"{name}/0.png" for name in names))
    for name in names:
        for other_name in names:
            (tmp_path / name / other_name).symlink_to(tmp_path / other_name)
    listed_names = list_names(tmp_path)
    assert set(listed_names) >= {f"{name}/0.png" for name in names}
    assert len(listed_names) < 300
