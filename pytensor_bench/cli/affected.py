from pytensor_bench.cli import revision_names, sides
from pytensor_bench.cli.options import Options
from pytensor_bench.reports import affected as reports
from pytensor_bench.signatures.affected import between
from pytensor_bench.signatures.diff import diff
from pytensor_bench.signatures.signer import Signer


def affected(base: str, head: str, from_merge_base: bool, diffs: bool, options: Options) -> int:
    if from_merge_base:
        base = revision_names.merge_base(base, head, options.repo)
    ready = sides.prepare(*revision_names.pair(base, head, options.repo), options, "full", True)
    signer = Signer()
    found = between(signer, ready.base, ready.head, ready.series)
    wanted = [each for each in ready.series if diffs and found.differences[each.name]]
    before, after = signer.texts(ready.base, wanted), signer.texts(ready.head, wanted)
    texts = {n: diff(before[n], after[n]) for n in after}
    report = reports.report(ready.base.label, ready.head.label, found, texts)
    options.deliver(report)
    return 0
