"""Light and paint a head. Light is computed at the vertices; texture and gloss at the pixels."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from lipcore import kernels
from lipcore.training.synthetic.heads import shapes, skins, tongues
from lipcore.training.synthetic.heads.camera import Camera, magnified
from lipcore.training.synthetic.heads.model import SEAM_RING, Array, HeadModel, Part
from lipcore.training.synthetic.heads.skins import Skin

_GAMMA = 1 / 2.2
_SHADOW_SIDE, _SHADOW_SCALE = 128, 6  # the shadow map's pixels, and those in a centimeter
_OVERSAMPLING = 2
_LIPSTICK = 0.07  # beyond what the photos have
_LIPSTICKS = ((185, 25, 40), (205, 70, 115), (105, 25, 45), (200, 95, 75), (150, 85, 75))


@dataclass(frozen=True)
class Light:
    """One lamp and the light from all around.

    Attributes
    ----------
    direction : (3,)
        Toward the lamp, in the picture's axes: right, down and away.
    lamp, ambient : (3,)
        The linear RGB strength of each.
    softness : float
        0 for a point, up to 1 for a window.
    reach : float
        How well the light from all around gets into the mouth; 1 is usual.
    falloff : float
        The share of light lost with each centimeter from the camera.
    """

    direction: Array
    lamp: Array
    ambient: Array
    softness: float = 0.5
    reach: float = 1.0
    falloff: float = 0.0


@dataclass(frozen=True)
class Look:
    """A person's surfaces.

    Attributes
    ----------
    texture : (height, width, 4) float32
        The skin's RGB, and the bumps that break up highlights.
    paint : (3, N)
        The RGB of the vertices that the texture does not color.
    painted : (N,)
        From 0 (the texture) to 1 (the paint).
    grain : (N,)
        How much the bumps speckle the paint.
    gloss : (N,)
        The strength of highlights.
    seam : float
        How much darker the lips are made where they meet.
    """

    texture: Array
    paint: Array
    painted: Array
    grain: Array
    gloss: Array
    seam: float


def random_light(rng: np.random.Generator, *, infrared: bool = False) -> Light:
    """Soft daylight, a flash or a hard lamp at the side. In infrared, a lamp by the camera."""
    if infrared:
        direction = np.array([rng.normal(0, 0.25), rng.normal(-0.05, 0.35), -1])
        share, tint, falloff = rng.uniform(0.7, 0.95), np.ones(3), rng.uniform(0.02, 0.1)
    else:
        spread = rng.choice([0.12, 0.6, 1.4], p=[0.2, 0.5, 0.3])
        direction = np.array([rng.normal(0, spread), rng.normal(-0.7, 0.6) * min(spread, 0.9), -1])
        share, falloff = 1 - np.exp(rng.uniform(-3, -0.4)), 0.0
        tint = np.exp(rng.normal(0, 0.07) * np.array([1, 0, -1]))
    exposure = rng.uniform(1.0, 1.5)
    return Light(
        direction / np.linalg.norm(direction),
        lamp=exposure * share * tint,
        ambient=exposure * (1 - share) / tint,
        softness=rng.uniform(0.1, 1),
        reach=np.exp(rng.normal(0.3, 0.6) if infrared else rng.normal(-0.05, 0.4)),
        falloff=falloff,
    )


def random_look(
    model: HeadModel, skin: Skin, rng: np.random.Generator, *, infrared: bool = False
) -> Look:
    """Give a skin teeth, gums, a tongue and gloss that suit its photo's light."""
    # Dark skin and a dim photo cannot be told apart, so teeth follow the skin only a little.
    level = (skin.tone.max() / 200) ** rng.uniform(0.15, 0.6)
    cast = (skin.tone / skin.tone.mean() / (1.24, 0.95, 0.81)) ** 0.4
    flesh = np.array([190, 98, 100]) * np.exp(rng.normal(0, 0.09) * np.array([0.2, 1, 1]))
    flesh = flesh * (1, 1, rng.uniform(0.92, 1.14)) * level * cast
    flesh += rng.uniform(0, 0.5) * (skin.lip_color - flesh)
    enamel = 255 * level * cast * rng.uniform(0.8, 1.08)
    enamel *= 1 - rng.uniform(0.1, 1.15) * np.array([0, 0.07, 0.2])

    paint = np.empty((len(model.neutral), 3), np.float32)
    paint[:] = flesh * (0.85, 0.7, 0.7)
    paint[model.parts == Part.GUMS] = flesh * rng.uniform(0.85, 1.1)
    paint[model.rings] = (flesh + skin.lip_color) / 2
    vertices, tooth = model.teeth
    stain = np.abs(rng.normal(0, 0.04, (tooth.max() + 1, 1)))[tooth]
    from_bite = np.abs(model.neutral[vertices, 1] - model.neutral[model.rings[SEAM_RING, 0], 1])
    paint[vertices] = enamel * (1 - (stain + 0.07 * from_bite[:, None]) * (0.6, 1, 1.7))
    paint[-tongues.VERTICES :] = _tongue_paint(flesh, enamel, rng)

    gloss = np.array([rng.uniform(0, 0.1), 0.2, 0.4, rng.uniform(0.1, 0.6), rng.uniform(0.1, 0.5)])
    wet = rng.uniform(0.3, 0.9) if rng.random() < 0.25 else rng.uniform(0.02, 0.25)
    gloss = gloss[model.parts] + wet * np.where(model.ring >= 0, np.clip(model.edge / 0.2, 0, 1), 0)

    pixels = skin.pixels
    if not infrared and rng.random() < _LIPSTICK:
        color = np.array(_LIPSTICKS[rng.integers(len(_LIPSTICKS))]) * rng.normal(level, 0.1, 3)
        pixels = skins.with_lipstick(model, skin, color, rng.uniform(0.4, 1))
    if infrared:
        # Blood and melanin hardly absorb it: lips are as pale as skin, and all skin is pale.
        pale = rng.uniform(105, 185)
        power = rng.uniform(0.5, 1)
        channel = 0 if rng.random() < 0.7 else 1  # green, for cameras that also see some light
        relative = np.maximum(pixels[..., channel], 1) / np.float32(skin.tone[channel] + 1)
        gray = cv2.pow(relative, power) * pale
        pixels = cv2.merge([gray.astype(np.float32)] * 3)
        paint[:] = (paint[:, :1] / flesh[0]) ** 0.5 * pale * rng.uniform(0.85, 1.1)
        paint[vertices] *= rng.uniform(0.75, 1.1)
    seam = rng.uniform(0, 0.45) if skin.shut else rng.uniform(0.3, 0.75)
    bumps = _bumps()[rng.integers(len(_bumps()))]
    return Look(
        cv2.merge([pixels, bumps]),
        paint.T.copy(),
        painted=np.clip((SEAM_RING + 0.5 - model.ring) / 3.5, 0, 1),
        grain=np.array([0.01, 0.01, 0.02, 0.01, rng.uniform(0.015, 0.06)], np.float32)[model.parts],
        gloss=gloss.astype(np.float32),
        seam=seam,
    )


def _tongue_paint(flesh: Array, coat: Array, rng: np.random.Generator) -> Array:
    """Paler on top and toward the back, with a darker furrow and underside."""
    across, from_tip, up = tongues.coordinates().T
    coated = rng.uniform(0, 0.55) * np.clip(up, 0, 1) ** 2 * np.clip(from_tip * 6, 0, 1)
    shade = 1 - rng.uniform(0, 0.2) * np.exp(-((across / 0.12) ** 2)) * np.clip(from_tip * 9, 0, 1)
    shade *= rng.normal(1, 0.02, len(up)) * (1 + 0.15 * np.minimum(up, 0))
    color = flesh * rng.uniform(0.85, 1.12)
    color += rng.uniform(0, 0.4) * (color[0] * np.array([1, 0.8, 0.86]) - color)
    return (color + coated[:, None] * (0.9 * coat - color)) * shade[:, None]


@cache
def _bumps() -> list[Array]:
    """Fields of unit noise, drawn out upright like the creases of lips."""
    rng = np.random.default_rng(0)
    fields = []
    for length in (0.7, 1.0, 1.5, 2.0):
        noise = rng.standard_normal(skins.SIZE[::-1], np.float32)
        field = cv2.GaussianBlur(noise, (0, 0), sigmaX=0.7, sigmaY=length)
        fields.append(field / field.std())
    return fields


def shade(
    model: HeadModel, points: Array, look: Look, light: Light, camera: Camera, background: Array
) -> tuple[Array, Array]:
    """The posed head in front of a background of the camera's size: uint8 RGB, and its alpha."""
    normals = kernels.vertex_normals(points, model.with_tongue)
    lamp = (light.direction @ camera.axes).astype(np.float32)
    projected = camera.project(points)
    open_air, gap = _openness(model, points, light.reach)

    facing = normals @ lamp
    wrap = 0.1 + 0.4 * light.softness
    unshadowed = _unshadowed(model, points, normals, lamp, light.softness)
    # A broad lamp is cut off by the lips as the light from all around is.
    direct = unshadowed * open_air ** np.float32(0.25 + 0.5 * light.softness)
    direct += 0.15 * light.softness * (open_air - direct)
    diffuse = np.maximum(facing + wrap, 0) / (1 + wrap) * direct
    front = -camera.axes[2] + np.array([0, 0.7, 0], np.float32)
    sky = open_air * (0.68 + 0.27 * (normals @ front))
    lit = light.lamp[:, None].astype(np.float32) * diffuse
    lit += light.ambient[:, None].astype(np.float32) * sky
    lit[0] += 0.02 * np.sqrt(open_air)  # light that has been through flesh
    lit *= np.exp(np.float32(-light.falloff) * np.maximum(projected[:, 2], -2))
    gain = lit ** np.float32(_GAMMA)

    touching = np.clip(1 - gap / 0.25, 0, 1)
    crease = np.where(model.ring >= 0, np.clip((SEAM_RING + 1.6 - model.ring) / 1.6, 0, 1), 0)
    gain *= 1 - look.seam * crease * touching * np.array([[0.85], [1], [1]], np.float32)
    shut, parted = _places(model)
    place = parted + touching * (shut - parted)
    halfway = lamp - camera.axes[2]
    halfway /= np.linalg.norm(halfway)
    values = np.vstack(
        [
            place,
            gain * (1 - look.painted),
            gain * look.painted * look.paint,
            normals @ halfway,
            look.gloss * direct * np.float32(255 * light.lamp.mean()),
            look.grain,
        ],
        dtype=np.float32,
    )
    return _draw(model, projected, values, look.texture, light.softness, background)


@cache
def _places(model: HeadModel) -> tuple[Array, Array]:
    """(2, N) where the vertices lie in a texture, for shut lips and for parted ones."""
    shut, parted = model.flat.copy(), model.flat_parted.copy()
    across, from_tip, _ = tongues.coordinates().T  # the tongue takes only the bumps
    shut[-tongues.VERTICES :] = parted[-tongues.VERTICES :] = np.c_[2 * across, 10 * from_tip]
    return skins.to_pixels(shut).T.copy(), skins.to_pixels(parted).T.copy()


def _draw(
    model: HeadModel,
    projected: Array,
    values: Array,
    texture: Array,
    softness: float,
    background: Array,
) -> tuple[Array, Array]:
    height, width = background.shape[:2]
    fine = magnified(projected, _OVERSAMPLING)
    _, nearest, planes = kernels.rasterize(
        fine, model.with_tongue, values, width * _OVERSAMPLING, height * _OVERSAMPLING
    )
    *colors, bumps = cv2.split(
        cv2.remap(texture, planes[0], planes[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    )
    halfway, gloss, grain = planes[8:]
    sharpness = 70 - 50 * softness
    highlight = gloss * cv2.exp(np.minimum(halfway - 1 + bumps * (0.5 / sharpness), 0) * sharpness)
    speckle = 1 + grain * bumps
    head = [
        cv2.resize(
            color * gain + paint * speckle + highlight,
            (width, height),
            interpolation=cv2.INTER_AREA,
        )
        for color, gain, paint in zip(colors, planes[2:5], planes[5:8], strict=True)
    ]
    empty = cv2.resize(
        (nearest < 0).astype(np.float32), (width, height), interpolation=cv2.INTER_AREA
    )
    pixels = np.maximum(cv2.merge(head) + empty[..., None] * background, 0)
    return cv2.convertScaleAbs(pixels), cv2.convertScaleAbs(1 - empty, alpha=255)


def _openness(model: HeadModel, points: Array, reach: float) -> tuple[Array, Array]:
    """(N,) the share of outside light that gets to each vertex, and the lips' gap in front of it.

    Behind the lips that share is about the solid angle of the opening.
    """
    open_air, gaps = np.ones((2, len(points)), np.float32)
    mouth = np.flatnonzero(model.ring < len(model.rings))
    x, y, z = points[mouth].T
    seam = points[model.rings[SEAM_RING], 0]
    steps = np.linspace(seam.min(), seam.max(), 33)
    upper, lower = shapes.opening(model, points, steps)
    top, top_z, bottom, bottom_z = (np.interp(x, steps, line) for line in (*upper.T, *lower.T))
    gap = np.maximum(top - bottom, 0)
    share = np.clip((y - bottom) / (gap + 1e-3), 0, 1)
    behind = bottom_z + share * (top_z - bottom_z) - z
    depth = np.maximum(behind, 0) / reach + 0.03
    widest = np.maximum(upper[:, 0] - lower[:, 0], 0)
    half_width = widest.sum() / (widest.max() + 1e-3) * (steps[1] - steps[0]) * 0.6
    middle = (steps * widest).sum() / (widest.sum() + 1e-6)
    # A vertex far behind the lips sees the whole opening, not only the part in front of it.
    spare = (widest.max() - gap) * np.minimum(depth / 4, 0.5)

    def through(low: Array, high: Array) -> Array:
        return (high / np.hypot(high, depth) - low / np.hypot(low, depth)) / 2

    seen = through(bottom - spare - y, bottom + gap + spare - y)
    seen *= through(middle - half_width - x, middle + half_width - x)
    sheltered = np.clip((behind + 0.1) / 0.35, 0, 1)
    sheltered *= np.clip((SEAM_RING + 2 - model.ring[mouth]) / 3, 0, 1)
    open_air[mouth] = 1 + sheltered * (np.clip(1.3 * seen, 0.002, 1) - 1)
    gaps[mouth] = gap
    return open_air, gaps


def _unshadowed(
    model: HeadModel, points: Array, normals: Array, lamp: Array, softness: float
) -> Array:
    """(N,) the share of the lamp that each vertex sees, from a depth map."""
    right = np.cross((0, 1, 0.01), lamp)
    right /= np.linalg.norm(right)
    axes = np.array(
        [right * _SHADOW_SCALE, np.cross(right, lamp) * _SHADOW_SCALE, -lamp], np.float32
    )
    seen = axes @ points.T
    seen[:2] += _SHADOW_SIDE / 2 - seen[:2, model.landmarks[33], None]
    depth = kernels.rasterize(
        seen.T, model.with_tongue, np.empty((0, len(points))), _SHADOW_SIDE, _SHADOW_SIDE
    )[0]
    depth = np.minimum(depth, 100)
    # Stepping off the surface keeps it from shading itself.
    x, y, z = seen + axes @ normals.T * np.float32(0.12 + 0.12 * softness)
    radius = 0.5 + 2 * softness
    offsets = (
        radius * np.array([[0, 1, -1, 0.4, -0.4], [0, 0.4, -0.4, -1, 1]], np.float32)[..., None]
    )
    front = cv2.remap(depth, x + offsets[0], y + offsets[1], cv2.INTER_LINEAR, borderValue=(100,))
    return np.clip(1 + (front - z + 0.1) / 0.4, 0, 1).mean(axis=0)
