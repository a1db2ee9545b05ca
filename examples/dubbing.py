"""Edit a speaker's face and put it back: python dubbing.py VIDEO OUTPUT

A lip-sync model would redraw each crop from new sound. Here the mouth is played backward instead.
"""

import sys

import lipcore

video, output = sys.argv[1:]

clips = list(lipcore.clips(video, size=256, span=1.5))
speaking = [clip for clip in clips if clip.audio is None or clip.speaking >= 0.5] or clips
lipcore.paste(video, speaking, [clip.crops[::-1] for clip in speaking], output)
print(f"Pasted {len(speaking)} of {len(clips)} clips into {output}")
