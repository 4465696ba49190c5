from dataclasses import asdict

from pytensor_bench.cli import revision_names
from pytensor_bench.cli.options import Options
from pytensor_bench.environments import needs
from pytensor_bench.reports.document import Block, Bullets, Report, Table


def doctor(options: Options) -> int:
    clone = options.repo or revision_names.nearest_clone([]) or revision_names.workspace_clone()
    found = needs.examine(str(clone) if clone else None)
    blocks: list[Block] = [
        Table(["", "what", "found"], [(each.status, each.name, each.found) for each in found])
    ]
    if fixes := [f"{each.name}: {each.fix}" for each in found if each.fix]:
        blocks.append(Bullets(fixes))
    report = Report(blocks, blocks, {"needs": list(map(asdict, found))})
    options.deliver(report)
    return int(any(each.status == needs.MISSING for each in found))
