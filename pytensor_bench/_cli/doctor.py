from dataclasses import asdict

from pytensor_bench._cli import revision_names
from pytensor_bench._cli.options import Options
from pytensor_bench.environments import _needs
from pytensor_bench.reports.document import Block, Bullets, Report, Table


def doctor(options: Options) -> int:
    clone = options.repo or revision_names.nearest_clone([]) or revision_names.workspace_clone()
    needs = _needs.examine(str(clone) if clone else None)
    blocks: list[Block] = [
        Table(["", "what", "found"], [(each.status, each.name, each.found) for each in needs])
    ]
    if fixes := [f"{each.name}: {each.fix}" for each in needs if each.fix]:
        blocks.append(Bullets(fixes))
    report = Report(blocks, blocks, {"needs": list(map(asdict, needs))})
    options.deliver(report)
    return int(any(each.status == _needs.MISSING for each in needs))
