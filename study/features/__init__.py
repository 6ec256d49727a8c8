"""From audio to cached, un-normalised features."""
