from pytensor_bench._cli.options import Options


def list_series(revision: str | None, options: Options) -> int:
    for series in options._of_every_metric("full").of(options.target(revision)):
        print(series.name)
    return 0
