"""What this host has and lacks for a run."""

from collections.abc import Iterator
from pathlib import Path

from roles.faults import ModelRefused
from roles.provider import LiteLLM
from rsitui.backends import libvirt_of
from rsitui.capacity import free_bytes
from rsitui.domains import examine_domain
from rsitui.errors import BadInput
from rsitui.finding import Finding
from rsitui.settings import Settings, config_files, load_settings, strangers
from screens.words import counted
from vm import host
from vm.accel import known_accel
from vm.images import Images
from vm.machine import MachineFault, Progress
from vm.own.images import OwnImages
from vm.recipe import ImageError

COMFORTABLE_BYTES = 5e9
OPTIONAL = {
    "buildah": ("buildah", "Dockerfiles and .deb files"),
    "pdftotext": ("poppler-utils", "PDF manuals"),
    "vncviewer": ("tigervnc-viewer", "viewing a desktop"),
}


async def examine(domain: str | None, progress: Progress) -> list[Finding]:
    try:
        settings = load_settings()
    except BadInput as error:
        return [Finding("missing", "settings", str(error)), *system()]
    files = [str(file) for file in (*config_files(), Path(".env").absolute()) if file.is_file()]
    domain = settings.vm.domain if domain is None else domain
    return [
        Finding("ok", "settings", f"read from {', '.join(['the environment', *reversed(files)])}"),
        *(Finding("note", "settings", f"{name} is not a setting, and is ignored") for name in strangers()),
        *system(),
        *extras(),
        *([await daemon(settings)] if settings.vm.backend == "libvirt" else []),
        *storage(settings),
        await models(settings),
        *([] if domain is None else await examine_domain(settings, domain, progress)),
    ]


def system() -> list[Finding]:
    lacking = [Finding("missing", "system", str(item)) for item in host.missing(building=True)]
    return lacking or [Finding("ok", "system", "QEMU and the tools that build images are installed")]


def extras() -> Iterator[Finding]:
    for program, (package, use) in OPTIONAL.items():
        if not host.which(program):
            yield Finding("note", "system", f"For {use}: sudo apt install {package}")


async def daemon(settings: Settings) -> Finding:
    try:
        version = await libvirt_of(settings).release()
    except (BadInput, ImageError, MachineFault) as error:
        return Finding("missing", "libvirt", str(error))
    return Finding("ok", "libvirt", f"{version} at {settings.vm.libvirt_uri}")


def storage(settings: Settings) -> Iterator[Finding]:
    match known_accel(settings.cache):
        case _ if settings.vm.accel == "tcg":
            yield Finding("note", "accelerator", "vm.accel is set to tcg, so guests are emulated and slower")
        case "kvm":
            yield Finding("ok", "accelerator", "KVM works")
        case "tcg":
            yield Finding("note", "accelerator", "KVM does not work here, so guests are emulated and slower")
        case _:
            yield Finding("note", "accelerator", "KVM is tried when the first machine starts")
    if images := [*Images(settings.cache).all(), *OwnImages(settings.cache).all()]:
        yield Finding("ok", "images", f"{counted(len(images), 'image')} built")
    else:
        yield Finding(
            "note", "images", "No image is built yet. The first run builds one, in a minute or two."
        )
    for name, folder in (("runs", settings.home), ("cache", settings.cache)):
        free = free_bytes(folder)
        yield Finding(
            "ok" if free >= COMFORTABLE_BYTES else "note", name, f"{folder}, {free / 1e9:,.1f} GB free"
        )


async def models(settings: Settings) -> Finding:
    try:
        endpoints = settings.endpoints(settings.method(["broad"]))
        await LiteLLM.load(endpoints)
    except BadInput as error:
        return Finding("note", "models", str(error))
    except ModelRefused as error:
        return Finding("missing", "models", str(error))
    return Finding("ok", "models", ", ".join(f"{role} {end.model}" for role, end in endpoints.items()))
