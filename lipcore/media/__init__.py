"""Files, arrays and video frames in; upright pictures out. The only decoding in lipcore."""
