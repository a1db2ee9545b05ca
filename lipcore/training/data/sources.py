"""Every source of the shipped weights, pinned. To check out those that are on GitHub::

    python -m lipcore.training.data.sources DATA

It then checks the other sources, which have to be put into DATA by hand.
"""

import hashlib
import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import typer


class Repository(NamedTuple):
    """Some folders of a commit on GitHub. They go into a folder with the repository's name."""

    name: str
    commit: str
    folders: tuple[str, ...] = ()


_SIDES = tuple(
    f"{look}_{side}_{turn}"
    for look in ("neutral", "smiling")
    for side in ("left", "right")
    for turn in ("profile", "3quarter")
)
# fmt: off
REPOSITORIES = {
    "helen": (
        Repository("Spinkoo/Face-alignement",
                   "e08a16aa91ad771df34e75f70bc5aaf20238ff6a", ("helen",)),
        Repository("andyinabox/helen-face-space",
                   "62045c65780068ce990c7d8dfca1fc639497cec1", ("data/annotations",)),
    ),
    "muct": (
        Repository("blulub/cs143_clmtools",
                   "dae68ab9de9c9f7f36662473c63e69d7fabfea92", ("pdm_builder/data/images",)),
        Repository("aviralgoyal1997/Gender-Classification-On-Muct-database",
                   "761466e35f0371ac6261decf2cb634f54b7e367e"),
    ),
    "fairface": (Repository("sumanvithaeadala/EthnicityDetection",
                            "9b001ff28a8a2e7840bcf1c01c8efb97d22471e8", ("fair_face",)),),
    "portraits": (Repository("Hossein88-eng/gender-classification-doe",
                             "c25b8140b15638387f29ac8abac82d4e12d06929", ("data",)),),
    "house": (Repository("vharnathka/cse151a",
                         "daf08d6d3b8e105645c244071b27986ca0052db0", ("images",)),),
    "flickr": (Repository("ZhengyuZhao/Targeted-Transfer",
                          "2e0b6d0b581a14bc43836f69b04dc431cabcd05f", ("dataset",)),),
    "open-images": (Repository("bert093/Pemrograman-Mobile-5-UAS",
                               "4301190e7a76f23ae05717586dc404b85f30650d",
                               ("open-images-v7/validation/data",)),),
    "london-sides": (Repository("wushuchris/BeautyML",
                                "b4cdc08a19edde6456356576aa84e2f57ce25c65", _SIDES),),
    "hands": (Repository("tsyurii/kaust-dsa299-rps-dataset",
                         "78d6481ca930ac4b732056c53890cfaf103ebcf5", ("training", "testing")),),
    "masks": (Repository("aqeelanwar/MaskTheFace",
                         "caf4d6ca2328f6f97c5f1947db4f03b3197fb62a", ("masks/templates",)),),
    "grid-s1": (Repository("TVR28/LipNet",
                           "7cdd534e95aa989d9ce61c8739c64563bc496d01", ("data",)),),
    "ict": (Repository("ICT-VGL/ICT-FaceKit",
                       "da5f95a607f5e6b37755b38d3385d7f2853732e5", ("FaceXModel",)),),
    "yunet": (Repository("ShiqiYu/libfacedetection.train",
                         "0047ac24afb1a50a0c6105001c89d1b5b805dbf1", ("onnx",)),),
}
# fmt: on
FOLDERS = {
    "london": "49009e1cdb336838b5d793beab8ed3c2e7547abe2b165c978a80282a8621a17f",
    "canada": "154dde207ae29e2df7e3fb2afc4ba43ec16899cd29215f7f4c3e7cad6aa51116",
    "grid": "342cb342e2b2b0690e130fb44a9cbb625264e80a660208948d50ba3a1da20b24",
    "hdtf": "b93a66839d2bf6b6b244997dbb5a0dce16cbb1066198e181e44cd0fbc7bfa8a2",
    "cremad": "033f8b3f7ef18f3b7bfe8d1a5bbc8b66e4b9a8f6bd5a7355726af19b337003ba",
}
"""The SHA-256 of each folder's files, joined in the order of their paths."""
PACKAGES = {"mediapipe": "mediapipe==0.10.21", "anny": "anny==0.6.2"}
MODELS = {"sam": ("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5")}
"""A name and a revision on Hugging Face. The step that uses a model downloads it."""

TEACHERS = "yunet", "mediapipe"
"""The sources that labelled the pictures, and so cannot be left out."""
NAMES = (*FOLDERS, *REPOSITORIES, *PACKAGES, *MODELS)


def pins(names: Collection[str]) -> dict[str, list[str]]:
    """What exactly each of some sources is."""
    every = {name: [f"sha256:{digest}"] for name, digest in FOLDERS.items()}
    every |= {name: [f"{r.name}@{r.commit}" for r in each] for name, each in REPOSITORIES.items()}
    every |= {name: [requirement] for name, requirement in PACKAGES.items()}
    every |= {name: ["@".join(model)] for name, model in MODELS.items()}
    return {name: pin for name, pin in every.items() if name in names}


def digest(folder: Path) -> str:
    """A folder's entry in ``FOLDERS``."""
    result = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*")), key=Path.as_posix):
        result.update(path.read_bytes())
    return result.hexdigest()


def check_out(repository: Repository, data: Path, host: str) -> None:
    """Bring a repository's pinned folders, and the files at its top, into ``data``."""
    folder = data / repository.name.split("/")[1]
    folder.mkdir(parents=True, exist_ok=True)
    for command in (
        ["init"],
        ["config", "remote.origin.url", f"{host}/{repository.name}"],
        ["sparse-checkout", "set", *repository.folders],
        ["fetch", "--depth=1", "--filter=blob:none", "origin", repository.commit],
        ["checkout", repository.commit],
    ):
        subprocess.run(["git", "-C", folder, *command], check=True)


def main(data: Path, host: str = "https://github.com") -> None:
    """Check out the pinned repositories into DATA, and check the other sources there."""
    for repositories in REPOSITORIES.values():
        for repository in repositories:
            check_out(repository, data, host)
    if wrong := [name for name, pinned in FOLDERS.items() if digest(data / name) != pinned]:
        raise SystemExit(f"{', '.join(wrong)}: missing from {data}, or not the pinned files")


if __name__ == "__main__":
    typer.run(main)
