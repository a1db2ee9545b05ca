"""Labels as LabelMe, CVAT, COCO, DeepLabCut and paint programs write them."""

import base64
import io
import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as coco_masks

import lipcore
import samples
from lipcore import InputError, Lips, models
from lipcore.evaluation import details, labels, scores
from lipcore.evaluation.labels import coco, shapes
from lipcore.export import lips_files
from lipcore.training import completion, own_pixels
from lipcore.training.data import classes

LIPS = samples.elliptic_lips()
HEIGHT, WIDTH = LIPS.shape
UPPER, LOWER, OPENING = (LIPS.mask(part) for part in ("upper", "lower", "opening"))
BOTH = UPPER | LOWER
OUTLINES = {
    each["label"]: each["points"] for each in lips_files.labelme([LIPS], "", LIPS.shape)["shapes"]
}
BLACK = np.zeros((*LIPS.shape, 3), np.uint8)


def grown(mask, by):
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)) > 0


def gray(values):
    return Image.fromarray(np.asarray(values, np.uint8))


def palette(values):
    image = gray(values)
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0] + [224, 224, 192] * 252)
    return image


def colored(colors):
    return gray(sum(mask[..., None] * np.array(color) for color, mask in colors.items()))


@pytest.fixture
def read(tmp_path):
    """Write some files, by default beside a picture ``a.jpg``, and read the folder."""

    def write_and_read(files, picture="a.jpg", **options):
        for name, content in ({picture: Image.fromarray(BLACK)} | files).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Image.Image):
                content.save(path)
            else:
                path.write_text(content if isinstance(content, str) else json.dumps(content))
        return labels.read_folder(tmp_path, **options).labels

    return write_and_read


def assert_is_the_lips(found, within=0.04):
    (example,) = found
    score = scores.score(LIPS, example.truth)
    assert score.hammoude < within
    assert score.lip_f1 > 1 - within
    assert samples.distance(example.outer[::8], LIPS.outer[::8]) < 2
    assert samples.distance(example.inner[8::16], LIPS.inner[8::16]) < 2
    assert not example.covered


FRAME = np.pad(np.zeros((HEIGHT - 6, WIDTH - 6), bool), 3, constant_values=True)
SPLIT = np.abs(np.arange(HEIGHT) - LIPS.outer[0, 1])[:, None] < 0.6
MASKS = {
    "two pieces": gray((BOTH & ~SPLIT) * 255),
    "two values": gray(UPPER * 100 + LOWER * 255),
    "inverted": gray(~BOTH * 255),
    "inverted values": gray(255 - UPPER * 255 - LOWER * 155),
    "one bit": Image.fromarray(BOTH),
    "ones": gray(BOTH),
    "16 bits": Image.fromarray(BOTH * np.uint16(65535)),
    "soft": gray(cv2.GaussianBlur(BOTH * np.uint8(255), (0, 0), 1.5)),
    "red": colored({(128, 0, 0): BOTH}),
    "black on a layer": gray(np.dstack([BLACK, BOTH * 255])),
    "a speck": gray(np.where(FRAME & SPLIT, 255, BOTH * 255)),
    "ignored frame": gray(np.where(FRAME, 255, BOTH)),
    "ignored band": palette(
        np.where(grown(LIPS.mask("mouth"), 1) & grown(~LIPS.mask("mouth"), 1), 255, BOTH)
    ),
    "palette of lips": palette(LOWER + 2 * UPPER),
    "palette with opening": palette(BOTH + 2 * OPENING),
    "palette of three": palette(UPPER + 2 * OPENING + 3 * LOWER),
    "colors of equal brightness": colored(
        {(255, 0, 0): UPPER, (0, 255, 0): LOWER, (0, 0, 255): OPENING}
    ),
}


@pytest.mark.parametrize("kind", MASKS)
def test_a_mask_needs_no_option(read, kind):
    assert_is_the_lips(read({"a_mask.png": MASKS[kind]}))


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("a.jpg", "a_mask.jpg"),
        ("a.jpg", "a.png"),
        ("JPEGImages/a.jpg", "SegmentationClass/a.png"),
        ("train_img/s1/a.jpg", "train_label/s1/a.jpg.png"),
        ("images/a_lips.jpg", "masks/a_lips.png"),
        ("no_mask/a.jpg", "no_mask/a-mask.png"),
    ],
)
def test_where_a_mask_may_lie(read, picture, mask):
    by_products = {
        "SegmentationObject/a.png": gray(UPPER),
        "SegmentationClassVisualization/a.jpg": gray(UPPER),
    }
    assert_is_the_lips(read({mask: gray(BOTH * 255)} | by_products, picture))


def test_half_size_maps_and_celebamasks_own_layout(read, tmp_path):
    def half(values):
        return gray(
            cv2.resize(values * 1.0, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) >= 0.5
        )

    upper, lower, opening = (np.asarray(half(mask)) > 0 for mask in (UPPER, LOWER, OPENING))
    whole = gray(np.select([upper, lower, opening], [11, 12, 10], 1))
    assert_is_the_lips(read({"masks/a.png": whole}, scheme="celebamask"), within=0.08)
    (tmp_path / "masks/a.png").unlink()
    parts = {"u_lip": upper, "l_lip": lower, "mouth": opening, "skin": ~lower, "l_eye": upper}
    files = {
        f"CelebAMask-HQ-mask-anno/0/00007_{name}.png": gray(mask * 255)
        for name, mask in parts.items()
    }
    assert_is_the_lips(read(files, "CelebA-HQ-img/7.jpg"), within=0.08)


SKIN = cv2.ellipse(np.zeros(LIPS.shape, np.uint8), (60, 40), (58, 38), 0, 0, 360, 1, -1)
SMALL_MOUTH = np.pad(BOTH[::2, ::2], ((HEIGHT // 4,) * 2, (WIDTH // 4,) * 2))


@pytest.mark.parametrize(
    ("mask", "options", "cause"),
    [
        (gray(np.where(FRAME, 255, BOTH * 255)), {}, "box or a border"),
        (gray(np.pad(np.full((20, 60), 255), 30)), {}, "box or a border"),
        (gray(np.where(BOTH, 128, grown(BOTH, 2) * 255)), {}, "say what its values 128, 255 mean"),
        (gray(np.where(SMALL_MOUTH, 2, SKIN)), {}, "say what its values 1, 2 mean"),
        (gray(BOTH * np.where(np.arange(WIDTH) < 60, 1, 2)), {}, "--names"),
        (gray(np.where(np.arange(WIDTH) < 90, 255, BOTH * 255)), {}, "background is unclear"),
        (gray(BOTH[:, :100]), {}, "not the shape of a.jpg"),
        (gray(samples.face()[:HEIGHT, :WIDTH]), {}, "a photo"),
        (
            gray(cv2.blur(UPPER * 100.0 + LOWER * 255, (3, 3)) + np.arange(WIDTH) % 4 * BOTH * -1),
            {},
            "blurred|what its values",
        ),
        (gray(UPPER * 12 + OPENING * 11 + LOWER * 13), {"scheme": "celebamask"}, "lies below"),
        (gray(UPPER + 2 * LOWER), {"names": "1=top,2=lower"}, "'top' is none of"),
        (gray(UPPER + 2 * LOWER), {"names": "upper"}, "takes pairs"),
    ],
)
def test_a_doubtful_mask_is_refused_with_the_cause(read, mask, options, cause):
    with pytest.raises(InputError if "names" not in options else ValueError, match=cause):
        read({"a_mask.png": mask}, **options)


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"class_names.txt": "_background_\nskin\nlower lip\nupper_lip"}, {}),
        (
            {
                "labelmap.txt": "# label:color_rgb:parts:actions\n"
                "UpperLip:128,128,0::\nlower:0,128,0::\nskin:128,0,0::"
            },
            {},
        ),
        (
            {"class_names.txt": "_background_\nHaut\nUnterlippe\nOberlippe"},
            {"names": "Oberlippe=upper,unterlippe=lower"},
        ),
        ({}, {"names": {3: "upper", 2: "lower"}}),
        ({}, {"names": "#808000=upper, #008000=lower"}),
    ],
)
def test_values_are_named_by_the_tool_or_the_user(read, files, options):
    values = palette(np.select([UPPER, LOWER, OPENING], [3, 2, 0], SKIN.astype(int)))
    if "class_names.txt" not in files and isinstance(options.get("names", ""), str):
        values = values.convert("RGB")
    assert_is_the_lips(
        read(files | {"SegmentationClass/a.png": values}, "JPEGImages/a.jpg", **options)
    )


def drawn(label, points, kind="polygon", **more):
    return {"label": label, "points": points, "shape_type": kind, "group_id": None} | more


def labelme_mask(label, mask):
    (y0, x0), (y1, x1) = (
        np.argwhere(mask).min(axis=0).tolist(),
        np.argwhere(mask).max(axis=0).tolist(),
    )
    gray(mask[y0 : y1 + 1, x0 : x1 + 1]).save(png := io.BytesIO(), "PNG")
    return drawn(
        label, [[x0, y0], [x1, y1]], "mask", mask=base64.b64encode(png.getvalue()).decode()
    )


POLYGONS = [drawn(label, points) for label, points in OUTLINES.items()]
BOX = [[20, 20], [100, 60]]


@pytest.mark.parametrize(
    "made",
    [
        [labelme_mask("upper_lip", UPPER), labelme_mask("lower_lip", LOWER)],
        [labelme_mask("lips", BOTH)],
        [POLYGONS[0], labelme_mask("lower_lip", LOWER)],
        [drawn("lips", points) for points in OUTLINES.values()][::-1],
        [
            drawn("inner", (LIPS.inner + 0.5).tolist()),
            drawn("outer", (LIPS.outer + 0.5).tolist(), "linestrip"),
        ],
        [*POLYGONS, drawn("mouth", BOX, "rectangle"), drawn("nose", [[3, 3]], "point")],
        [POLYGONS[0] | {"group_id": 1}, POLYGONS[1] | {"group_id": 2}],
    ],
)
def test_labelme_shapes(read, made):
    assert_is_the_lips(read({"a.json": {"shapes": made, "imagePath": "renamed.jpg"}}))


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        ([drawn("lips", BOX, "rectangle")], "drawn as a rectangle"),
        ([drawn("lips", [[20, 20], [100, 20], [100, 60], [20, 60]], "rectangle")], "a rectangle"),
        ([drawn("lips", [[20, 20], [100, 25], [98, 57], [18, 52]], "oriented_rectangle")], "a box"),
        ([drawn("lips", [[60, 40], [60, 60]], "circle")], "drawn as a circle"),
        ([drawn("lips", OUTLINES["upper_lip"], "points")], "points"),
        ([drawn("lips", OUTLINES["upper_lip"][:17], "linestrip")], "an open line"),
        (POLYGONS[:1], "need both"),
    ],
)
def test_a_labelme_shape_that_is_no_outline_is_refused(read, made, cause):
    with pytest.raises(InputError, match=f"a.json: .*{cause}"):
        read({"a.json": {"shapes": made}})


def coco_file(segmentations, name="a.jpg"):
    return {
        "images": [{"id": 0, "file_name": name, "height": HEIGHT, "width": WIDTH}],
        "categories": [{"id": i, "name": label} for i, label in enumerate(segmentations)],
        "annotations": [
            {
                "id": i,
                "image_id": 0,
                "category_id": i,
                "segmentation": each,
                "bbox": [20, 20, 80, 40],
            }
            for i, each in enumerate(segmentations.values())
        ],
    }


def compressed(mask):
    encoded = coco_masks.encode(np.asfortranarray(mask, np.uint8))
    return encoded | {"counts": encoded["counts"].decode()}


def runs(flat):
    return np.diff(
        np.flatnonzero(np.diff(flat, prepend=False, append=~flat[-1])), prepend=0
    ).tolist()


@pytest.mark.parametrize(
    "segmentations",
    [
        {label: [np.ravel(points).tolist()] for label, points in OUTLINES.items()},
        {"lips": compressed(BOTH), "person": []},
        {"lips": {"size": [HEIGHT, WIDTH], "counts": runs(BOTH.T.ravel())}},
    ],
)
def test_coco(read, segmentations):
    files = {
        "annotations/instances_val.json": coco_file(segmentations),
        "images/train/a.jpg": gray(BOTH),
    }
    found = read(files, "images/val/a.jpg")
    assert_is_the_lips(found)
    assert found[0].path.parent.name == "val"


@given(arrays(bool, (9, 40)))
def test_cocos_compressed_runs(mask):
    mask = mask.repeat(7, axis=0)
    decoded = shapes.from_runs(coco._uncompressed(compressed(mask)["counts"]), mask.size)
    np.testing.assert_array_equal(decoded, mask.T.ravel())


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (coco_file({"lips": []}), "drawn as a rectangle"),
        (coco_file({"lips": compressed(BOTH)}, "b.jpg"), "its picture b.jpg is missing"),
        (coco_file({"lips": {"size": [HEIGHT, WIDTH], "counts": [5, 10**12]}}), "do not add up"),
    ],
)
def test_bad_coco(read, document, cause):
    with pytest.raises(InputError, match=cause):
        read({"all.json": document})


def cvat_file(*elements):
    image = f'<image id="0" name="a.jpg" width="{WIDTH}" height="{HEIGHT}">'
    return f"<annotations><version>1.1</version>{image}{''.join(elements)}</image></annotations>"


def test_cvat(read):
    points = ";".join(f"{x},{y}" for x, y in OUTLINES["upper_lip"])
    rle = ", ".join(map(str, runs(LOWER[30:70, 10:110].ravel())))
    upper = f'<polygon label="upper lip" points="{points}" z_order="0"></polygon>'
    lower = f'<mask label="lower lip" rle="{rle}" left="10" top="30" width="100" height="40"/>'
    assert_is_the_lips(read({"annotations.xml": cvat_file(upper, lower)}, "images/a.jpg"))
    box = '<box label="lips" xtl="20" ytl="20" xbr="100" ybr="60"/>'
    with pytest.raises(InputError, match="drawn as a rectangle"):
        read({"annotations.xml": cvat_file(box)}, "images/a.jpg")


@pytest.mark.parametrize("format", ["mask", "alpha", "labels", "json", "coco", "labelme", "pts"])
def test_our_own_files_of_two_faces_read_back(tmp_path, format):
    shape = HEIGHT, 3 * WIDTH
    both = [
        Lips(LIPS.outer + shift, LIPS.inner + shift, shape, 1, "open")
        for shift in np.float32([[0, 0], [230, 5]])
    ]
    (photo := tmp_path / "images/a.jpg").parent.mkdir()
    Image.new("RGB", shape[::-1]).save(photo)
    lips_files.save(both, photo, shape, tmp_path / f"labels/a{lips_files.SUFFIXES[format]}", format)
    for lips, example in zip(both, labels.read_folder(tmp_path).labels, strict=True):
        within = 0.04 if format == "pts" else 0.02  # it has only 20 points
        assert scores.score(lips, example.truth).hammoude < within
        assert scores.score(lips, example.truth).lip_f1 > 1 - within


def test_two_labels_for_one_picture_are_refused(read):
    with pytest.raises(InputError, match=r"is labelled in .* too"):
        read({"a.json": {"shapes": POLYGONS}, "all.json": coco_file({"lips": compressed(BOTH)})})


def test_what_covers_the_lips_is_not_held_against_the_contours(read):
    finger = np.zeros_like(BOTH)
    finger[:, 50:62] = True
    teeth = OPENING & (np.arange(HEIGHT)[:, None] < 40)
    values = np.select([finger, UPPER, LOWER, teeth, OPENING], [6, 1, 2, 3, 5])
    (example,) = read({"a_mask.png": gray(values)}, scheme="lipcore")
    assert example.covered
    assert samples.distance(example.outer[::8], LIPS.outer[::8]) < 2
    score, share = scores.score(LIPS, example.truth), (BOTH & finger).sum() / BOTH.sum()
    assert (score.hammoude, score.lip_f1) == pytest.approx((0, 2 * (1 - share) / (2 - share)))
    parts = details.Parts(details.labelled_parts([example]))
    parts.add(example, LIPS)
    assert parts.summary()["lips_on_front"] == pytest.approx(share)
    assert "tongue_iou" not in parts.summary()
    assert details.apertures([(example, LIPS)]) == {}


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        (3, classes.TEETH),
        (4, classes.TONGUE),
        (5, classes.INSIDE),  # with neither labelled anywhere, the opening may hold both
    ],
)
def test_the_part_network_is_taught_what_a_label_says_and_no_more(read, inside, expected):
    finger = np.arange(WIDTH) > 85
    values = np.select([finger | np.zeros_like(BOTH), UPPER, LOWER, OPENING], [6, 1, 2, inside])
    gray_photo = Image.new("L", LIPS.shape[::-1], 128)
    (example,) = read({"a_mask.png": gray(values), "a.jpg": gray_photo}, scheme="lipcore")
    crop, row = own_pixels._row(example, details.labelled_parts([example]))
    outer, inner = row["lips"]
    places = [inner.mean(0), (outer[8] + inner[8]) / 2, outer[8] - (0, 4), outer[16] + (5, 0)]
    taught = [crop[round(y), round(x), 3] for x, y in places]
    assert taught == [expected, classes.UPPER_LIP, classes.OTHER, classes.FRONT]


def test_apertures_and_closures(read):
    (open_mouth,) = read({"a.json": {"shapes": POLYGONS}})
    seam = LIPS.inner * (1, 0) + (0, 40)
    shut = Lips(LIPS.outer, seam.astype(np.float32), LIPS.shape, 1, "closed")
    shut_mouth = open_mouth._replace(inner=seam)
    pairs = [(open_mouth, LIPS), (open_mouth, shut), (shut_mouth, shut), (shut_mouth, shut)]
    expected = {"aperture_error": 12 / 80 / 4, "open_read_as_shut": 0.5, "shut_read_as_open": 0}
    assert details.apertures(pairs) == pytest.approx(expected, abs=0.002)


def table(points, index="labeled-data,v1,a.png", individuals=False):
    """As pandas writes DeepLabCut's data frame."""
    pad = "," * index.count(",")
    header = {"scorer": ["me"] * 2 * len(points)}
    header |= {"individuals": ["anna"] * 2 * len(points)} if individuals else {}
    header |= {"bodyparts": np.repeat(list(points), 2), "coords": ["x", "y"] * len(points)}
    lines = [f"{name}{pad},{','.join(cells)}" for name, cells in header.items()]
    values = ",".join(f"{value:.3f}" for value in np.ravel(list(points.values())))
    return "\n".join([*lines, f"{index},{values}".replace("nan", ""), ""])


POINTS = {
    "leftLip": LIPS.outer[16],  # the speaker's left
    "rightLip": LIPS.outer[0],
    "topmidinner": LIPS.inner[8],
    "bottom_mid_inner": LIPS.inner[24],
    "topleftinner": LIPS.inner[4],
    "UpperLipOuter": LIPS.outer[8],
    "lowerLipOuter": (np.nan, np.nan),
    "leftEye": (3, 3),
}
TABLE, FRAME_NAME = "labeled-data/v1/CollectedData_me.csv", "labeled-data/v1/a.png"


@pytest.mark.parametrize(
    "text",
    [
        table(POINTS),
        table(POINTS, "labeled-data\\v1\\a.png"),
        table(POINTS, individuals=True),
        table(POINTS).replace(",", ";").replace(".", ",").replace("a,png", "a.png"),
    ],
)
def test_deeplabcut(read, text):
    (marked,) = read({TABLE: text, "labeled-data/v2/a.png": gray(BOTH)}, FRAME_NAME)
    assert (marked.path.parent.name, marked.aperture) == ("v1", pytest.approx(12))
    assert details.point_error(LIPS, marked) < 0.001
    taller = Lips(LIPS.outer, (LIPS.inner - (0, 40)) * (1, 2) + (0, 40), LIPS.shape, 1, "open")
    assert 2 * 6 / 80 / 6 * 0.8 < details.point_error(taller, marked) < 3 * 6 / 80 / 6


def test_deeplabcuts_names_are_never_guessed(read):
    own = {"LC": LIPS.outer[0], "RC": LIPS.outer[16], "upperLip": LIPS.outer[8]}
    corners = "LC=left_corner,RC=right_corner"
    for names, cause in ((corners, "inner or outer edge"), ("upperLip=upper_outer", "corners")):
        with pytest.raises(InputError, match=cause):
            read({TABLE: table(own)}, FRAME_NAME, names=names)
    (marked,) = read({TABLE: table(own)}, FRAME_NAME, names=f"{corners},upperLip=upper_outer")
    assert list(marked.points) == ["upper_outer"]


@pytest.mark.parametrize("photo_has_lips", [True, False])
def test_points_are_completed_to_contours_for_training(read, photo_has_lips):
    seen = lipcore.segment(samples.face())
    wider = seen.inner[24] + (0, 3)
    points = {
        "left": seen.outer[0],
        "right": seen.outer[16],
        "upper_inner": seen.inner[8],
        "lower_inner": wider,
    }
    photo = Image.fromarray(samples.face() * np.uint8(photo_has_lips))
    (marked,) = read({TABLE: table(points), FRAME_NAME: photo}, FRAME_NAME)
    example = completion.completed(marked, None)
    whole = Lips(example.outer, example.inner, seen.shape, 1, None)
    assert details.point_error(whole, marked) < 0.004
    assert scores.score(seen, example.truth).hammoude < (0.1 if photo_has_lips else 0.35)


def test_the_command_line_tells_what_it_inferred(cli, tmp_path):
    lips = lipcore.segment(samples.face())
    for name in "ab":
        Image.fromarray(samples.face()).save(tmp_path / f"{name}.png")
    palette(lips.mask("upper") + 2 * lips.mask("lower")).save(tmp_path / "a_mask.png")
    for _ in range(2):  # its own sheet is no label
        status, out, told = cli("evaluate", tmp_path, "--sheet", tmp_path / "worst.jpg")
        assert (status, "1=upper,2=lower" in told, "no labelled lips" in told) == (0, True, True)
    assert json.loads(out) == lipcore.evaluate(tmp_path)
    assert json.loads(out)["hammoude"] < 0.05
    assert "is an input" in cli("evaluate", tmp_path, "--sheet", tmp_path / "a_mask.png")[2]


def test_training_takes_parts_and_points_together(tmp_path):
    pytest.importorskip("torch", reason="needs the train extra")
    lips = lipcore.segment(samples.face())
    for name in "abcde":
        Image.fromarray(samples.face()).save(tmp_path / f"{name}.png", compress_level=1)
    for name in "bcde":
        gray(lips_files.label_map(lips, "lipcore")).save(tmp_path / f"{name}_mask.png")
    points = {"left": lips.outer[0], "right": lips.outer[16], "upper_inner": lips.inner[8]}
    (tmp_path / "CollectedData_me.csv").write_text(table(points, "a.png"))
    report = lipcore.train(tmp_path, tmp_path / "mine.npz", scheme="lipcore", steps=2)
    assert (report["trained_on"], report["before"]["teeth_iou"]) == (4, 1)
    assert report["after"]["teeth_iou"] > 0.8
    mine, shipped = models.read("network", tmp_path / "mine.npz"), models.read("network")
    for network in ("lips", "parts"):
        assert (mine[f"{network}/weights1"] != shipped[f"{network}/weights1"]).any()
    assert models.stamp("network", tmp_path / "mine.npz")["start"] == models.stamp("network")
