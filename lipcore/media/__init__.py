"""Files, arrays and video frames in; upright pictures out. Also sound, and encoding."""
