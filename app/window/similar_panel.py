"""Find similar: a strip of thumbnails below every workspace, which follows its current shape."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, override

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QHideEvent, QIcon, QPixmap, QShowEvent
from PySide6.QtWidgets import QFileDialog, QFrame, QListView, QListWidget, QListWidgetItem, QVBoxLayout

from shapescope.app.rendering.qt_arrays import to_qimage
from shapescope.app.rendering.thumbnail import render_thumbnail
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.runtime.qt_executor import QtExecutor
from shapescope.app.state.app_state import AppState
from shapescope.app.widgets.factories import (
    connect_activation,
    create_action,
    create_icon_button,
    create_label,
    create_paragraph,
    create_row,
    create_text_button,
)
from shapescope.app.widgets.text_formatting import escape_tooltip, format_count
from shapescope.app.widgets.workspace import InspectionTarget, Workspace
from shapescope.app.window.gallery_loader import GalleryLoader
from shapescope.core import Gallery
from shapescope.core.retrieval.gallery import Match
from shapescope.core.utils.array_types import Array

MATCH_COUNT = 20
THUMBNAIL_SIDE = 80  # pixels
CELL_WIDTH = 104  # pixels
SEARCH_COOLDOWN_RATIO = 2.0  # leaves two thirds of a processor to the video and the pen
NO_SHAPE_HINT = "Show, draw or choose a shape."
COMPARE_HINT = "Click one to compare it in Inspect."


class SearchResult(NamedTuple):
    """The matches of one query."""

    query: InspectionTarget
    matches: list[Match]
    thumbnails: list[Array]  # BGRA


class SimilarPanel(QFrame):
    """Shows the shapes of a gallery that are most similar to the active workspace's. Hidden, it is idle."""

    comparison_requested = Signal(object, object)  # the query's target, and a loader of the match's
    message_posted = Signal(str)

    def __init__(self, state: AppState, kernel_loader: KernelLoader, workspace: Workspace) -> None:
        super().__init__()
        self.result: SearchResult | None = None
        self._workspace = workspace
        self._is_requesting_comparison = False
        self._query_id = 0  # changes when the results of running searches become invalid
        self._loader = GalleryLoader(self, state, kernel_loader)
        self._executor = QtExecutor(self, "search", SEARCH_COOLDOWN_RATIO)
        self.samples_action = create_action(self, "The model's samples", self._load_samples, checked=True)
        self.directory_action = create_action(self, "A folder…", self._ask_directory, checked=False)
        self.close_button = create_icon_button("close", "Close Find similar")
        self.status_label = create_paragraph(style="muted")
        self.match_list = self._create_match_list()
        self._create_layout()

        connect_activation(self.match_list, self._compare_current_match)
        self._loader.gallery_changed.connect(self._on_gallery_changed)
        self._loader.status_changed.connect(self.status_label.setText)
        self._executor.failed.connect(self.message_posted)
        workspace.target_changed.connect(self._search)
        state.frame_changed.connect(self._on_frame_changed)
        state.selection_changed.connect(self._search)
        state.model_store.training_set_changed.connect(self._on_samples_changed)

    def set_workspace(self, workspace: Workspace) -> None:
        """Follow the shape of `workspace` from now on."""
        self._workspace.target_changed.disconnect(self._search)
        self._workspace = workspace
        workspace.target_changed.connect(self._search)
        if not self._is_requesting_comparison:  # otherwise the query is still on its way to `workspace`
            self._search()

    def load_gallery(self, directory: Path | None) -> None:
        """Search `directory` from now on, or with None the model's samples."""
        self._loader.load(directory)
        self._check_gallery_action()

    def stop(self) -> None:
        self._loader.stop()
        self._executor.stop()

    @override
    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.load_gallery(self._loader.directory)  # which notices the files that have changed meanwhile

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._loader.cancel()

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self._on_frame_changed()

    def _create_match_list(self) -> QListWidget:
        match_list = QListWidget()
        match_list.setAccessibleName("Similar shapes")
        match_list.setViewMode(QListView.ViewMode.IconMode)
        match_list.setMovement(QListView.Movement.Static)
        match_list.setWrapping(False)
        match_list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        match_list.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        match_list.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        match_list.setIconSize(QSize(THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        cell_height = THUMBNAIL_SIDE + self.fontMetrics().height() + 12
        match_list.setGridSize(QSize(CELL_WIDTH, cell_height))
        match_list.setFixedHeight(cell_height + match_list.horizontalScrollBar().sizeHint().height() + 4)
        return match_list

    def _create_layout(self) -> None:
        self.status_label.setIndent(8)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(10, 6, 10, 6)
        layout.addWidget(
            create_row(
                create_label("Similar shapes in", "heading"),
                create_text_button(self.samples_action),
                create_text_button(self.directory_action),
                self.status_label,
                self.close_button,
            )
        )
        layout.addWidget(self.match_list)

    def _load_samples(self) -> None:
        self.load_gallery(None)

    def _ask_directory(self) -> None:
        initial_directory = str(self._loader.directory or "")
        if name := QFileDialog.getExistingDirectory(self, "Search a folder of images", initial_directory):
            self.load_gallery(Path(name))
        self._check_gallery_action()

    def _check_gallery_action(self) -> None:
        self.samples_action.setChecked(self._loader.directory is None)
        self.directory_action.setChecked(self._loader.directory is not None)

    def _on_samples_changed(self) -> None:
        if self.isVisible() and self._loader.directory is None:
            self._load_samples()

    def _on_frame_changed(self) -> None:
        # A video must not replace the thumbnail that the user is about to click.
        is_held = self.result is not None and (self.match_list.underMouse() or self._has_keyboard_selection())
        if self._workspace.SHOWS_SOURCE and not is_held:
            self._search()

    def _has_keyboard_selection(self) -> bool:
        return self.match_list.hasFocus() and bool(self.match_list.selectedItems())

    def _on_gallery_changed(self) -> None:
        self._clear_matches()
        gallery = self._loader.gallery
        if gallery and gallery.problems:
            skipped_text = format_count(len(gallery.problems), "file")
            self.message_posted.emit(f"Find similar left out {skipped_text}. {gallery.problems[0]}")
        elif gallery and gallery.cache_error:
            self.message_posted.emit(gallery.cache_error)
        self._search()

    def _search(self) -> None:
        gallery = self._loader.gallery
        if gallery is None or not self.isVisible():
            return
        load_query = self._workspace.get_target_loader()
        self._show_status(gallery, COMPARE_HINT if load_query else NO_SHAPE_HINT)
        if load_query is None:
            self._clear_matches()
            return
        side_length = round(THUMBNAIL_SIDE * self.devicePixelRatioF())
        self._executor.submit(
            partial(_find_matches, gallery, load_query, side_length),
            partial(self._show_result, self._query_id),
        )

    def _show_status(self, gallery: Gallery, hint: str) -> None:
        count_text = format_count(len(gallery.sources), "shape")
        directory = self._loader.directory
        self.status_label.setText(
            f"{count_text} in {directory.name}. {hint}" if directory else f"{count_text}. {hint}"
        )

    def _clear_matches(self) -> None:
        self._query_id += 1
        self.result = None
        self.match_list.clear()

    def _show_result(self, query_id: int, result: SearchResult) -> None:
        if query_id != self._query_id:
            return
        previous_sources = [match.source for match in self.result.matches] if self.result else []
        if previous_sources != [match.source for match in result.matches]:
            self.match_list.clearSelection()
        self.result = result
        # Items are reused, which preserves the scroll position and the keyboard focus.
        for row, (match, thumbnail) in enumerate(zip(result.matches, result.thumbnails, strict=True)):
            if row == self.match_list.count():
                self.match_list.addItem(QListWidgetItem())
            pixmap = QPixmap.fromImage(to_qimage(thumbnail).copy())
            pixmap.setDevicePixelRatio(self.devicePixelRatioF())
            item = self.match_list.item(row)
            item.setIcon(QIcon(pixmap))
            item.setText(self._format_name(match))
            item.setToolTip(escape_tooltip(f"{match.source}: score {match.score:.3f}"))

    def _format_name(self, match: Match) -> str:
        return Path(match.source).name if self._loader.directory else match.source

    def _compare_current_match(self) -> None:
        row = self.match_list.currentRow()
        if self.result and row >= 0:
            match = self.result.matches[row]
            title = self._format_name(match)
            self._is_requesting_comparison = True
            self.comparison_requested.emit(
                self.result.query, lambda: InspectionTarget(match.decode_shape(), None, title)
            )
            self._is_requesting_comparison = False


def _find_matches(
    gallery: Gallery, load_query: Callable[[], InspectionTarget], side_length: int
) -> SearchResult:
    query = load_query()
    matches = gallery.search(query.shape, MATCH_COUNT)
    return SearchResult(query, matches, [render_thumbnail(match.png, side_length) for match in matches])
