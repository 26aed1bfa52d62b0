import asyncio
import csv

from sci_etl.papers.catalog import Catalog, read_papers


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def export(path, *records):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("title", "abstract", "doi", "year"), *records])


def gather(catalog):
    async def studies():
        return [study async for study in catalog.studies()]

    return asyncio.run(studies())


def groups(*paths, **options):
    """Each study as the id kept, then the ids of its duplicates."""
    with Catalog(paths, **options) as catalog:
        return sorted([study.kept.id, *sorted(entry.id for entry in study.duplicates)] for study in gather(catalog))


def texts(*paths, **options):
    with Catalog(paths, **options) as catalog:
        return {study.kept.id: catalog.load(study.kept).text for study in gather(catalog)}


def paper_of(folder, name, content):
    (paper,) = read_papers([write(folder, {name: content}) / name])
    return paper
