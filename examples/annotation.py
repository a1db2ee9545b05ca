"""Model-labelled starting points for annotation: python annotation.py PHOTO FOLDER"""

import sys
from pathlib import Path

import lipcore
from lipcore.export import lips_files
from lipcore.media import photos

photo, folder = map(Path, sys.argv[1:])

everyone, shape = lipcore.segment_all(photo, method="fused"), photos.upright_shape(photo)
for format in ("labels", "coco", "labelme", "pts"):
    path = folder / f"{photo.stem}.{format}{lips_files.SUFFIXES[format]}"
    lips_files.save(everyone, photo, shape, path, format, scheme="lapa")
    print(path)
