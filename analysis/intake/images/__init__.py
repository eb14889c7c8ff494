"""Images and their masks, from files to texture features."""
