"""A track's tiers as an ELAN annotation file, in EAF 3.0."""

from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from lipcore.export import tiers
from lipcore.results.tracks import Track

_TYPE = "default-lt"


def write(track: Track, path: Path) -> None:
    """Write the labelled intervals of ``tiers.of`` the track, in whole milliseconds."""
    document = Element(
        "ANNOTATION_DOCUMENT",
        {
            "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
            "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
        },
        AUTHOR="lipcore",
        DATE=datetime.now(UTC).isoformat(timespec="seconds"),
        FORMAT="3.0",
        VERSION="3.0",
    )
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    order, numbers = SubElement(document, "TIME_ORDER"), count(1)
    slots: list[tuple[int, str]] = []
    for name, intervals in tiers.of(track).items():
        tier = SubElement(document, "TIER", LINGUISTIC_TYPE_REF=_TYPE, TIER_ID=name)
        for start, end, label in intervals:
            first, last = round(start * 1000), round(end * 1000)
            if not label or not 0 <= first < last:
                continue
            # Each annotation has slots of its own, so that moving one moves no other tier's.
            slots += [(first, f"ts{len(slots) + 1}"), (last, f"ts{len(slots) + 2}")]
            annotation = SubElement(
                SubElement(tier, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{next(numbers)}",
                TIME_SLOT_REF1=slots[-2][1],
                TIME_SLOT_REF2=slots[-1][1],
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = label
    for time, slot in sorted(slots, key=lambda each: each[0]):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(time))
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(slots) // 2)
    SubElement(
        document,
        "LINGUISTIC_TYPE",
        GRAPHIC_REFERENCES="false",
        LINGUISTIC_TYPE_ID=_TYPE,
        TIME_ALIGNABLE="true",
    )
    indent(document)
    ElementTree(document).write(path, encoding="UTF-8", xml_declaration=True)
