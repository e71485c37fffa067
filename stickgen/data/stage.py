"""The ingest stage: the sources under data/raw become windows in data/processed.

stickgen stage ingest
"""

from typing import Any

from stickgen.data.cache import read_all
from stickgen.data.settings import IngestSettings
from stickgen.data.shards import write_shards
from stickgen.data.sources import is_hidden, scan
from stickgen.data.windows import cut
from stickgen.motion.skeleton import FPS
from stickgen.project import Project


def ingest(project: Project, settings: IngestSettings) -> dict[str, Any]:
    sources = [
        scan(folder) for folder in sorted(project.raw.iterdir()) if folder.is_dir() and not is_hidden(folder.name)
    ]
    with write_shards(project.processed) as writer:
        writer.manifest.update(sources={}, skipped=[])
        for source in sources:
            name, s = source.folder.name, source.settings
            writer.manifest["sources"][name] = dict(
                weight=s.weight, licence=s.licence, credit=s.credit, synthetic=False
            )
            jobs = [(source.folder / e.file, s.hints(e.file)) for e in source.entries]
            for e, r in zip(source.entries, read_all(jobs, project.state / "cache" / "takes")):
                ws, problems = (
                    ([], [r]) if isinstance(r, str) else cut(r.clip, e.captions, round(settings.window_seconds * FPS))
                )
                writer.manifest["skipped"] += [{"file": f"{name}/{e.file}", "reason": p} for p in problems]
                for i, w in enumerate(ws):
                    writer.add(
                        w.clip,
                        id=f"{name}/{e.name}#{i}",
                        source=name,
                        take=f"{name}/{e.take}",
                        captions=w.captions,
                        action=w.action,
                        split=e.split,
                        mirrorable=e.mirrorable,
                    )
    return {"clips": len(writer.rows), "skipped": len(writer.manifest["skipped"])}
