"""What the paper does not describe: model files, run folders and the cache of tokens."""
