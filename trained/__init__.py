"""The pretrained models, and the scripts that rebuild them."""
