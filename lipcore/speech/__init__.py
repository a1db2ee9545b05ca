"""Who is speaking, and is the sound in sync?"""

from lipcore.speech.matching import MARGIN, Match, match
from lipcore.speech.sound import Sound, listen, pauses, read

__all__ = ["MARGIN", "Match", "Sound", "listen", "match", "pauses", "read"]
