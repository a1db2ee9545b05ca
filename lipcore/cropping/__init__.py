"""From a video and its track to mouth crops."""
