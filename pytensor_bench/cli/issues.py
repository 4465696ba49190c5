from pytensor_bench.cli import projects
from pytensor_bench.github import issues
from pytensor_bench.github.api import Repository
from pytensor_bench.store import watch_state
from pytensor_bench.system import console


def raise_issues(repository: Repository) -> int:
    for results in projects.results_folders():
        state = watch_state.WatchState.read(watch_state.file_for(results))
        for line in issues.synchronise(repository, state) if state.alerts else ():
            print(console.printable(line))
    return 0
