import time

from pytensor_bench import console
from pytensor_bench.commands import naming, sides
from pytensor_bench.commands.options import Options
from pytensor_bench.commands.sides import Sides
from pytensor_bench.errors import UnbuildableError
from pytensor_bench.measuring import pairing
from pytensor_bench.measuring.pairing import Question
from pytensor_bench.measuring.series import Outcome
from pytensor_bench.reports import comparison
from pytensor_bench.verdicts.pairs import REPORT_ERROR_RATE

_NOT_THE_COMMITS = Outcome(
    "skipped", "it holds no PyTensor: name a library with --base-with or --head-with"
)


def compare(base: str, head: str, from_merge_base: bool, options: Options) -> int:
    if from_merge_base:
        base = naming.merge_base(base, head, options.repo)
    before, after = naming.pair(base, head, options.repo)
    failure = None
    try:
        ready = sides.prepare(before, after, options)
    except UnbuildableError as error:
        # If the base is at fault, this raises it again.
        ready, failure = sides.prepare(before, before, options), Outcome("broken", str(error))
    questions = _questions(ready, options)
    started = time.monotonic()
    if failure:
        for question in questions:
            skip = question.series.skip
            question.outcomes = (
                (Outcome("skipped", skip),) * 2 if skip else (Outcome("ok"), failure)
            )
    versions = pairing.settle(questions, options.budget_for(ready.series))
    command = ["pytensor-bench", "compare", base, head, *options.repeated()]
    data = dict(comparison.data_of(questions, versions, command, time.monotonic() - started))
    if failure:
        data["head"] |= {"label": after.label, "version": str(after.version)}
    comparison.report(data).deliver(options.json_file, options.markdown_file)
    code = _exit_code([row["verdict"] for row in data["results"]], data["not_done"])
    if code == 2:
        console.note(f"error: {data['not_done']}")
    return code


def _questions(ready: Sides, options: Options) -> list[Question]:
    error_rate = REPORT_ERROR_RATE / max(1, sum(not each.skip for each in ready.series))
    questions = []
    for series in ready.series:
        pairs = pairing.new_pairs(series, error_rate, ready.across_eras, options.threshold)
        question = Question(series, ready.base, ready.head, pairs)
        if series.subject != "pytensor" and not (options.base_with or options.head_with):
            question.outcomes = _NOT_THE_COMMITS, _NOT_THE_COMMITS
        questions.append(question)
    return questions


def _exit_code(verdicts: list[str], not_done: str | None) -> int:
    return 1 if {"slower", "broken"} & set(verdicts) else 2 if not_done else 0
