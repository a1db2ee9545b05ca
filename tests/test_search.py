import numpy as np

import samples
from lipcore.locate import pyramid
from lipcore.media import pictures
from lipcore.models import networks
from lipcore.observe import search


def test_the_tiles_of_a_search_find_a_small_face_wherever_it_is():
    face = samples.face()[::4, ::4]
    for x, y in [(0, 0), (130, 60), (175, 140), (280, 95), (560, 272)]:
        pixels = np.full((360, 640, 3), 110, np.uint8)
        pixels[y : y + 88, x : x + 80] = face
        picture = pictures.from_array(pixels)
        (found,) = search.scan(networks.load(), picture, pyramid.parts(picture), 0)
        assert abs(found.lips.window.center - complex(x + 39, y + 51)) < 4
        elsewhere = [part for part in pyramid.parts(picture) if not part.holds(x + y * 1j, 100)]
        assert elsewhere
        assert not list(search.scan(networks.load(), picture, elsewhere, 0))
