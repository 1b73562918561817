"""Reading and writing of image, video and JSON files."""
