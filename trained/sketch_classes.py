"""The classes of the `sketches` model, and the classes of the data sets that supply them.

A drawn class was chosen for being something that people draw or hold up, and for its recall among all 345
Quick, Draw! classes, measured on drawings that the model card does not test.
"""

FIRST_RELEASE_DRAWN_CLASSES = (
    "airplane", "apple", "butterfly", "cactus", "circle", "cloud", "crown", "duck", "fish", "fork",
    "hammer", "hand", "hexagon", "hourglass", "house", "key", "leaf", "light bulb", "lightning", "line",
    "moon", "mug", "mushroom", "pants", "sock", "spoon", "square", "star", "sword", "t-shirt",
    "tooth", "tree", "triangle", "umbrella", "wine bottle", "wine glass", "zigzag",
)  # fmt: skip
DRAWN_CLASSES = (
    *FIRST_RELEASE_DRAWN_CLASSES,
    "diamond", "octagon",
    "bat", "bird", "cat", "dog", "elephant", "giraffe", "hedgehog", "horse", "rabbit", "sea turtle",
    "squirrel",
    "banana", "carrot", "flower", "house plant", "ice cream", "lollipop", "peanut", "pear", "pineapple",
    "popsicle", "strawberry",
    "baseball bat", "drill", "dumbbell", "eyeglasses", "hat", "headphones", "pencil",
    "saw", "scissors", "screwdriver", "shoe", "syringe", "teapot", "teddy-bear",
    "bicycle", "car", "chair", "guitar", "helicopter", "rollerskates", "sailboat", "saxophone", "skateboard",
    "snowflake", "snowman", "stairs",
)  # fmt: skip
# Quick, Draw! classes whose silhouettes are those of another class. They supply further samples of it.
MERGED_CLASSES = {
    "bowtie": "hourglass",
    "violin": "guitar",
    "police car": "car",
    "crayon": "pencil",
    "coffee cup": "mug",
    "motorbike": "bicycle",
}
# The class of each COCO category that supplies real silhouettes.
COCO_CLASSES = {
    **{
        name: name
        for name in (
            "airplane", "banana", "baseball bat", "bicycle", "bird", "car", "carrot", "cat", "chair", "dog",
            "elephant", "fork", "giraffe", "horse", "scissors", "skateboard", "spoon", "umbrella",
            "wine glass",
        )
    },
    "bottle": "wine bottle",
    "teddy bear": "teddy-bear",
    "zebra": "horse",
}  # fmt: skip
# The COCO categories that are neither samples nor negatives, since many have the silhouette of a class.
AMBIGUOUS_COCO_CATEGORIES = frozenset({
    "apple", "bear", "cow", "cup", "donut", "knife", "motorcycle", "potted plant", "sheep", "stop sign",
    "toothbrush", "truck",
})  # fmt: skip
