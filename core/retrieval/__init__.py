"""Search for similar shapes, without labels. docs/search.md describes the method."""
