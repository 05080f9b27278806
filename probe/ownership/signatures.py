"""How probe's own files are known by their content, as every release has written them."""

import json
import re
from pathlib import Path, PurePosixPath
from typing import Any

HEAD_BYTES = 4096
ITEMS_HEADER = (
    "run,seed,split,complexity,input,target,output,correct,log_probability,target_log_probability"
)
EXPORT_FOLDERS = ("tables", "figures", "machines")


def is_manifest(path: Path) -> bool:
    """A `run.json` that is cut short still begins as one."""
    begins_as_one = re.match(r'\{\s*"format_version": \d+,\s*"task": \{\s*"name"', _head(path))
    keys = {"format_version", "task", "model", "vocabulary", "weights_sha256"}
    return bool(begins_as_one) or keys <= json_object(path).keys()


def is_plan(path: Path) -> bool:
    plan = json_object(path)
    return "key" in plan and str(plan.get("command")).startswith(("probe train", "probe.train("))


def is_recording(path: Path) -> bool:
    """A run's own `states.h5` is known by its place, since it may be damaged."""
    folder = path.absolute().parent
    is_epoch = folder.name.isdecimal() and folder.parent.name == "epochs"
    run = folder.parent.parent if is_epoch else folder
    return (path.name == "states.h5" and is_manifest(run / "run.json")) or is_stamped(path)


def is_stamped(path: Path) -> bool:
    """Whether this is HDF5 with the attributes that probe gives a recording."""
    import h5py

    try:
        with path.open("rb") as raw, h5py.File(raw) as file:
            return "format_version" in file.attrs and "weights_sha256" in file.attrs
    except (OSError, KeyError, RuntimeError):
        return False


def is_items(path: Path) -> bool:
    return _head(path).startswith(ITEMS_HEADER)


def is_ledger(path: Path) -> bool:
    """A study's `results.csv` or `curves.csv`. The latter has one column if every run failed."""
    header = r"key,status,task,recipe," if path.name == "results.csv" else r"key(,epoch,|\s*$)"
    return bool(re.match(header, _head(path).replace('"', "")))


def exports_in(folder: Path) -> set[str]:
    """The tables, figures and machines that the report in `folder` lists as its own."""
    listed = _report_data(folder).get("files", [])
    paths = (PurePosixPath(name) for name in listed if isinstance(name, str) and "\\" not in name)
    return {str(path) for path in paths if str(path.parent) in EXPORT_FOLDERS}


def is_report_file(path: Path) -> bool:
    if path.name == "result.json":
        return bool(_report_data(path.parent))
    if path.name == "report.html":
        page = path.read_text(encoding="utf-8", errors="replace")
        return '<p class="subject">probe · ' in page
    return f"{path.parent.name}/{path.name}" in exports_in(path.parent.parent)


def json_object(path: Path) -> dict[str, Any]:
    """Empty if the file is missing, or holds anything else."""
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def _report_data(folder: Path) -> dict[str, Any]:
    data = json_object(folder / "result.json")
    versions, files = data.get("versions"), data.get("files")
    is_ours = isinstance(versions, dict) and "probe" in versions and isinstance(files, list)
    return data if is_ours else {}


def _head(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(HEAD_BYTES).decode("utf-8-sig", errors="replace")
