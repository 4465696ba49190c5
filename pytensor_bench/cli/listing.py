from pytensor_bench.cli.options import Options


def list_series(revision: str | None, options: Options) -> int:
    for series in options.of_every_metric("full").of(options.target(revision)):
        print(series.name)
    return 0
